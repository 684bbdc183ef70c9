#include "run/session.h"

#include <fmt/chrono.h>

#include <ctime>

#include "compare/rank_test.h"
#include "machine/memory.h"
#include "report/build_info.h"
#include "run/console.h"
#include "run/signals.h"
#include "simulate/model_source.h"

namespace rvvtune {

Session::Session(const Given& simulate, bool explain)
    : modelled_(simulate.has_value()),
      explain_(explain),
      machine_(simulate ? machine_of(board_named(*simulate)) : this_machine()),
      warnings_(machine_.warnings()) {
  if (explain && !modelled_) {
    throw InputError("--explain reads the model of a board; add --simulate k1");
  }
  if (modelled_) {
    tools_ = find_tools(*machine_.board);
    auto model =
        std::make_unique<ModelSource>(*machine_.board, *tools_, model_cache_folder(), explain);
    provenance_ = model->provenance();
    source_ = std::move(model);
  }
}

Json Session::machine_json() const {
  Json json = rvvtune::machine_json(machine_);
  if (modelled_) {
    json["board_profile"] = machine_.board->id;
    json["model_version"] = kModelVersion;
  }
  return json;
}

Json Session::build_json() const {
  Json json = rvvtune::build_json();
  json.update(provenance_);
  return json;
}

MachineKey Session::machine_key() const {
  const Json json = machine_json();
  return read_machine_key(Field(json, "this machine"));
}

const EngineFacts& Session::race_ggml(const Kit& kit, const Installation& llama) {
  ggml_ = std::make_unique<GgmlPeer>(kit, llama, machine_);
  return ggml_->facts();
}

CostSource& Session::start(int most_threads, double verify_seconds, PeerLibrary* other_peer) {
  const bool crowded = most_threads > target().threads;
  if (!machine_.thread_limit.empty()) {
    warn(fmt::format("{}, so only {} threads can run at once{}", machine_.thread_limit,
                     target().threads,
                     crowded ? fmt::format(", and {} workers take turns", most_threads) : ""));
  } else if (crowded) {
    warn(fmt::format("{} threads share the {} allowed cores", most_threads, target().threads));
  }
  if (!modelled_) {
    source_ = std::make_unique<ClockSource>(machine_, most_threads, verify_seconds,
                                            ggml_ ? ggml_.get() : other_peer);
  }
  if (source_->timing() == Timing::measured && !crowded && clock().team_sleeps()) {
    warn(
        "OpenMP's workers sleep between calls, so each time on several threads includes waking "
        "them; unset OMP_WAIT_POLICY and GOMP_SPINCOUNT, unless the engine runs so too");
  }
  return *source_;
}

std::unique_ptr<UserKernel> Session::build_kernel(const std::string& file,
                                                  std::vector<Varied> macros) const {
  if (machine_.emulated) {
    throw InputError(
        "--kernel starts other programs, which it cannot do under QEMU; use --simulate k1");
  }
  return std::make_unique<UserKernel>(file, std::move(macros), machine_, tools_, explain_,
                                      print_note);
}

std::size_t Session::least_samples(std::size_t problems) const {
  return modelled_ || machine_.emulated ? 1 : samples_to_judge(problems);
}

Report Session::load_configs(const std::string& path) {
  Report report = load_report(path);
  if (report.machine != machine_key()) {
    warn(fmt::format("{} is from another machine: {}, and this is {}", path,
                     describe(report.machine), describe(machine_key())));
  }
  if (const auto note = interruption_note(report)) {
    warn(*note);
  }
  return report;
}

Report Session::make_report(const std::string& command, const Json& fields,
                            std::vector<Result> results) {
  Json machine = machine_json();
  const Timing timing = source_ ? source_->timing() : Timing::measured;
  if (source_ && timing == Timing::measured) {
    machine.update(clock().conditions().json());
    for (std::string& warning : clock().conditions().warnings(machine_.board)) {
      warn(std::move(warning));
    }
  }
  Json json = {
      {"schema_version", kSchemaVersion},
      {"command", command},
      {"timing", kTimingNames.at(static_cast<std::size_t>(timing))},
      // A modelled report is the same bytes whenever it is made.
      {"created",
       modelled_ ? Json() : Json(fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))))},
      {"machine", machine},
      {"build", build_json()},
      {"interrupted", interrupted()},
      {"warnings", warnings_}};
  if (ggml_) {
    json["ggml"] = ggml_->build();
  }
  json.update(fields);
  json["results"] = Json::array();
  Report report = parse_report(std::move(json), "this run");
  report.results = std::move(results);
  return report;
}

void require_room(const CostSource& source, const Workload& workload, double more_bytes) {
  require_memory(source.memory_for(workload) + more_bytes, describe(workload.largest()));
}

}  // namespace rvvtune
