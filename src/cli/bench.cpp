#include "cli/commands.h"
#include "cli/outputs.h"
#include "report/summary.h"
#include "run/console.h"
#include "run/runs.h"

namespace rvvtune {
namespace {

struct BenchOptions {
  WorkloadOptions workload;
  Given config;
  Given threads;
  Given repeat;
  Given budget;
  Given peer;
  Given simulate;
  Given output;
  bool no_verify = false;
  bool explain = false;
  bool json = false;
};

int bench(const BenchOptions& given) {
  Session session(given.simulate, given.explain);
  const std::optional<int> threads = parse_threads(given.threads);
  const ConfigChoice choice(session, given.config.value_or("default"), threads);
  constexpr std::int64_t kMostRepeats = 1'000'000;
  const Chosen chosen = given.workload.choose_jobs(choice);
  BenchRequest request{
      {}, {}, !given.no_verify, given.peer && choose("peer", *given.peer, {"openblas"}) == 0};
  if (given.budget) {
    request.budget_seconds = parse_seconds("--budget", *given.budget);
  }
  if (given.repeat) {
    request.repeat = parse_integer("--repeat", *given.repeat, 1, kMostRepeats);
  }
  request.bare = given.no_verify && threads == 1 && request.repeat == 1U && !request.peer;
  // It may replace the report of --config: that is how a baseline is renewed.
  const Outputs outputs(
      {{kTheReport, given.output}},
      with_files_of({chosen.source.get()}, {{kTheProfile, session.profile_file()}}), given.json);

  const Report report = run_bench(session, chosen, choice, request);
  outputs.write({{kTheReport, report_text(report)}});
  const int status = show_report(report, outputs.prints_json());
  for (const Result& result : report.results) {
    print_result(outputs.prints_json() ? "" : explanation_of(result));
  }
  return status;
}

}  // namespace

Command add_bench(CLI::App& command) {
  const auto given = std::make_shared<BenchOptions>();
  given->workload.add_to(command);
  add_given(
      command, "--config", given->config, "CONFIG",
      "default, rvv, matrix, sglang, settings such as kb=128,unroll=4,tile=6x4v, or a report");
  add_given(command, "--threads", given->threads, "N", "For the config and both baselines");
  add_given(command, "--cache", given->workload.cache, "MODE", "cold (default) or warm weights");
  add_given(
      command, "--repeat", given->repeat, "N",
      "Samples (default: enough for compare, and more until the interval is tight or time is up)");
  add_given(command, "--budget", given->budget, "TIME",
            "For all the sampling (default: 2s a problem)");
  command.add_flag("--no-verify", given->no_verify, "Skip the check against FP64");
  add_given(command, "--peer", given->peer, "NAME", "openblas: time it too, interleaved");
  add_simulate(command, given->simulate);
  command.add_flag(
      "--explain", given->explain,
      "With --simulate: the tile's instructions, where the cycles go, and the modelled traffic");
  add_given(command, "--output", given->output, "FILE", "Write the report; - is stdout");
  command.add_flag("--json", given->json, "Print the report in place of the table");
  return [given] { return bench(*given); };
}

}  // namespace rvvtune
