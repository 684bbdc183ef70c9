#include "cli/session.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "machine/memory.h"
#include "measure/clock_source.h"
#include "report/build_info.h"
#include "report/readable_json.h"
#include "report/summary.h"

namespace rvvtune {

Session::Session() : machine_(this_machine()), before_(read_conditions("/", allowed_cpus())) {}

Json Session::machine_json() const { return rvvtune::machine_json(machine_); }

MachineKey Session::machine_key() const {
  const Json json = machine_json();
  return read_machine_key(Field(json, "this machine"));
}

CostSource& Session::start(int most_threads, double verify_seconds, const OpenBlas* peer) {
  if (most_threads > target().threads) {
    warn(fmt::format("{} threads share the {} allowed cores", most_threads, target().threads));
  }
  source_ = std::make_unique<ClockSource>(machine_, most_threads, verify_seconds, peer);
  return *source_;
}

Report Session::load_configs(const std::string& path) {
  Report report = load_report(path);
  if (report.machine != machine_key()) {
    warn(fmt::format("{} is from another machine: {}, and this is {}", path,
                     describe(report.machine), describe(machine_key())));
  }
  return report;
}

Report Session::make_report(const std::string& command, const Json& fields,
                            const std::vector<Json>& results) {
  Json machine = machine_json();
  if (source_->timing() == Timing::measured) {
    const Conditions after = read_conditions("/", allowed_cpus());
    machine.update(conditions_json(after));
    for (std::string& warning : condition_warnings(before_, after, machine_.board)) {
      warn(std::move(warning));
    }
  }
  Json json = {{"schema_version", kSchemaVersion},
               {"command", command},
               {"timing", kTimingNames.at(static_cast<std::size_t>(source_->timing()))},
               {"created", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
               {"machine", machine},
               {"build", build_json()},
               {"interrupted", interrupted()},
               {"warnings", warnings_}};
  json.update(fields);
  json["results"] = results;
  return parse_report(std::move(json), "this run");
}

int show_report(const Report& report, bool as_json) {
  print_result(as_json ? readable_json(whole_json(report)) : summary_of(report));
  for (const Json& warning : as_json ? report.json.at("warnings") : Json::array()) {
    print_note("warning: " + warning.get<std::string>());
  }
  if (interrupted()) {
    return kExitInterrupted;
  }
  const bool failed = std::ranges::any_of(report.results, [](const Result& result) {
    return result.json.at("verification").contains("failure");
  });
  return failed ? kExitFailed : kExitFine;
}

void require_room(const CostSource& source, const Workload& workload, double more_bytes) {
  constexpr double kProgramBytes = 100e6;  // the references of reduced problems, and the program
  require_memory(source.memory_for(workload) + more_bytes + kProgramBytes,
                 describe(workload.problems.front()));
}

std::vector<rvvgemm_dtype> dtypes_of(const std::vector<WeightJobs>& weights) {
  std::vector<rvvgemm_dtype> dtypes;
  for (const WeightJobs& weight : weights) {
    if (const rvvgemm_dtype dtype = weight.jobs.front().problem.dtype;
        std::ranges::count(dtypes, dtype) == 0) {
      dtypes.push_back(dtype);
    }
  }
  return dtypes;
}

}  // namespace rvvtune
