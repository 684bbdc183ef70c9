#include "cli/timing_options.h"

namespace rvvtune {
namespace {

int bench(const TimingOptions& given) {
  Session session(given.simulate, given.explain);
  const std::optional<int> threads = parse_threads(given.threads);
  const ConfigChoice choice(session, given.config.value_or("default"), threads);
  BenchRequest request = given.request();
  request.openblas = given.peer.is("openblas");
  request.bare = given.no_verify && threads == 1 && request.repeat == 1U && !given.peer.name;
  const auto [kernel, chosen] = given.choose_work(session, choice);
  // It may replace the report of --config: that is how a baseline is renewed.
  const Outputs outputs({{kTheReport, given.output}},
                        with_files_of({chosen.source.get()}, {{kTheProfile, session.profile_file()},
                                                              given.kernel.as_input()}),
                        given.json);
  given.peer.start(session, chosen.jobs());

  const Report report =
      kernel ? run_sweep(session, chosen, choice, {{}, request, kernel.get(), "bench"})
             : run_bench(session, chosen, choice, request);
  if (!report.results.empty()) {
    outputs.write({{kTheReport, report_text(report)}});
  }
  return given.show(report, outputs);
}

}  // namespace

void add_bench(Command& command) {
  TimingOptions& given = command.runs(bench);
  given.peer.offered.emplace_back("openblas");
  given.add_to(command, "2s a problem", "Write the report; - is stdout");
}

}  // namespace rvvtune
