#include "run/session.h"

#include <ctime>

#include "compare/rank_test.h"
#include "llama/traced_ggml.h"
#include "machine/memory.h"
#include "output/console.h"
#include "run/signals.h"
#include "simulate/model_source.h"

namespace rvvtune {

static std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::array<char, sizeof "2000-01-01T00:00:00Z"> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", std::gmtime(&now))};
}

Session::Session(const Given& simulate, bool explain)
    : explain_(explain),
      machine_(simulate ? machine_of(board_named(*simulate)) : this_machine()),
      record_(record_of(machine_)),
      build_(this_build()),
      warnings_(machine_.warnings()) {
  if (explain && !simulate) {
    throw InputError("--explain reads the model of a board; add --simulate {}", kUsualBoard);
  }
  if (simulate) {
    tools_ = find_tools(*machine_.board);
    record_.board_profile = machine_.board->id;
    record_.model_version = kModelVersion;
    build_.llvm_mca = tools_->llvm_version;
    if constexpr (kHasSimulator) {
      auto model =
          std::make_unique<ModelSource>(*machine_.board, *tools_, model_cache_folder(), explain);
      build_.modelled_code = model->code_hash();
      source_ = std::move(model);
    }
  }
}

const EngineFacts& Session::race_ggml(const Kit& kit, const Installation& llama) {
  ggml_ = std::make_unique<GgmlPeer>(kit, llama, machine_);
  ggml_build_ = ggml_->build();
  return ggml_->facts();
}

void Session::model_ggml(const Installation& llama, bool for_unit) {
  if constexpr (kHasSimulator) {
    dynamic_cast<ModelSource&>(*source_).race(build_traced_ggml(
        Kit(tools_, "--peer ggml"), llama, *machine_.board, for_unit, print_note));
  }
  ggml_build_ = llama.source_version + (for_unit ? fmt::format(" ({})", kUnitPeer) : "");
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
  if (!modelled()) {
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

void Session::build_kernel(const std::string& file, std::vector<Varied> macros) {
  if (machine_.emulated) {
    throw InputError(
        "--kernel starts other programs, which it cannot do under QEMU; use --simulate {}",
        kUsualBoard);
  }
  kernel_ =
      std::make_unique<UserKernel>(file, std::move(macros), machine_, tools_, explain_, print_note);
}

std::vector<NamedFile> Session::inputs(const Model* model, const NamedFile& other) const {
  return with_files_of(model,
                       {{kTheProfile, machine_.board ? machine_.board->file : std::nullopt},
                        {"your kernel", kernel_ ? Given(kernel_->record().file) : std::nullopt},
                        other});
}

Space Session::usual_space() const {
  Space space(machine_);
  if (modelled() && machine_.board->model.at("software_prefetch_share").value == 0) {
    space.leave_out_prefetch();
  }
  return space;
}

std::size_t Session::least_samples(std::size_t problems) const {
  return modelled() || machine_.emulated ? 1 : samples_to_judge(problems);
}

void Session::note_short_budget(std::optional<double> budget_seconds, std::size_t problems) const {
  const double least = kLeastModelledSeconds * static_cast<double>(problems);
  if (modelled() && budget_seconds && *budget_seconds < least) {
    print_note(fmt::format(
        "note: the budget of {:g} s may not be kept. Modelling and verifying a problem is never "
        "cut, and for an LLM's layer takes about {:g} s, so allow {:g} s for {} problem{}",
        *budget_seconds, kLeastModelledSeconds, least, problems, problems == 1 ? "" : "s"));
  }
}

std::function<bool()> Session::stop_after(std::optional<double> budget_seconds,
                                          double share) const {
  const double end = modelled() && budget_seconds ? *budget_seconds * share : HUGE_VAL;
  return [this, end] { return interrupted() || watch_.seconds() > end; };
}

Report Session::load_configs(const std::string& path) {
  Report report = load_report(path);
  if (report.machine != record_) {
    warn(fmt::format("{} is from another machine: {}, and this is {}", path,
                     describe(report.machine), describe(record_)));
  }
  if (const auto note = interruption_note(report)) {
    warn(*note);
  }
  return report;
}

Report Session::make_report(const std::string& command, const Chosen& chosen,
                            const std::optional<Roofs>& roofs, std::vector<Result> results) {
  Report report;
  report.command = command;
  report.timing = source_ ? source_->timing() : Timing::measured;
  // A modelled report is the same bytes whenever it is made.
  report.created = modelled() ? "" : utc_now();
  report.machine = record_;
  if (source_ && report.timing == Timing::measured) {
    report.machine.conditions = clock().conditions().summary();
    for (std::string& warning : clock().conditions().warnings(machine_.board)) {
      warn(std::move(warning));
    }
  }
  report.build = build_;
  report.interrupted = interrupted();
  report.warnings = warnings_;
  if (kernel_) {
    report.user_kernel = kernel_->record();
    std::ranges::copy(kernel_->warnings(), std::back_inserter(report.warnings));
  }
  report.ggml = ggml_build_;
  report.model = chosen.model;
  report.notes = chosen.notes();
  report.roofs = roofs;
  report.results = std::move(results);
  return report;
}

void require_room(const CostSource& source, const Workload& workload, double more_bytes) {
  require_memory(source.memory_for(workload) + more_bytes, describe(workload.largest()));
}

}  // namespace rvvtune
