#include "cli/timing_options.h"

#include "output/console.h"
#include "report/summary.h"

namespace rvvtune {

void TimingOptions::add_to(Command& command, const std::string& usual_budget,
                           const char* output_help) {
  workload.add_to(command);
  command.add("--cache", &workload.cache, "MODE", "cold (default) or warm weights");
  command.add(
      "--config", &config, "CONFIG",
      "default, rvv, matrix, sglang, settings such as kb=128,unroll=4,tile=6x4v, or a report");
  command.add("--threads", &threads, "N", "For the config and what it is compared with");
  kernel.add_to(command);
  peer.add_to(command);
  command.add(
      "--repeat", &repeat, "N",
      "Samples (default: enough for compare, and more until the interval is tight or time is up)");
  command.add("--budget", &budget, "TIME", "For all the sampling (default: " + usual_budget + ")");
  command.add_flag("--no-verify", &no_verify, "Skip the check against FP64");
  add_machine(command, simulate);
  command.add_flag("--explain", &explain,
                   "With --simulate: the inner loop cycle by cycle, where the time goes, and the "
                   "modelled traffic, beside default or the other of two points");
  command.add("--output", &output, "FILE", output_help);
  command.add_flag("--json", &json, "Print the report in place of the table");
}

BenchRequest TimingOptions::request() const {
  constexpr std::int64_t kMostRepeats = 1'000'000;
  BenchRequest made{{}, budget, !no_verify};
  if (repeat) {
    made.repeat = parse_integer("--repeat", *repeat, 1, kMostRepeats);
  }
  return made;
}

Chosen TimingOptions::choose_work(Session& session, const ConfigChoice& choice) const {
  WorkloadOptions wanted = workload;
  peer.prepare(session, kernel.file.has_value(), wanted.format);
  kernel.build(session, wanted.format);
  return choice.is_report() && !workload.any() ? workload.choose_jobs(choice)
                                               : wanted.choose_jobs();
}

int TimingOptions::show(const Report& report, const Outputs& outputs,
                        const std::vector<std::string>& notes) const {
  const int status = show_report(report, outputs.prints_json());
  print_result(explain && !outputs.prints_json() ? explanations_of(report) : "");
  std::ranges::for_each(notes, print_note);
  return status;
}

}  // namespace rvvtune
