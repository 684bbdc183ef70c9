#include "cli/timing_options.h"

namespace rvvtune {

int bench_command(Command& command) {
  TimingOptions given;
  given.peer.offered.emplace_back("openblas");
  given.add_to(command, "2s a problem", "Write the report; - is stdout");
  command.parse();

  Session session(given.simulate, given.explain);
  const std::optional<int> threads = parse_threads(given.threads);
  const ConfigChoice choice(session, given.config, threads);
  BenchRequest request = given.request();
  request.openblas = given.peer.is("openblas");
  request.bare = given.no_verify && threads == 1 && request.repeat == 1U && !given.peer.name;
  const Chosen chosen = given.choose_work(session, choice);
  // It may replace the report of --config: that is how a baseline is renewed.
  const Outputs outputs({{kTheReport, given.output}}, session.inputs(chosen.source.get()),
                        given.json);
  given.peer.start(session, chosen.jobs());

  const Report report = run_bench(session, chosen, choice, request);
  if (!report.results.empty()) {
    outputs.write({{kTheReport, report_text(report)}});
  }
  return given.show(report, outputs);
}

}  // namespace rvvtune
