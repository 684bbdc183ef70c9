#include "cli/cores_option.h"
#include "cli/workload_options.h"
#include "input/json.h"
#include "input/words.h"
#include "machine/conditions.h"
#include "measure/calibration.h"
#include "output/console.h"
#include "report/summary.h"

namespace rvvtune {

static std::string calibration_table(const Calibration& found) {
  TextTable table({"what", ">measured", ">in cycles"});
  const auto time = [&](const std::string& what, double ns) {
    table.add({what, duration_text(ns), fmt::format("{:.1f}", ns * found.clock_ghz)});
  };
  const auto rate = [&](const std::string& what, double bytes_per_ns) {
    table.add({what, fmt::format("{:.2f} GB/s", bytes_per_ns),
               fmt::format("{:.2f} B/cycle", bytes_per_ns / found.clock_ghz)});
  };
  table.add({"clock rate", fmt::format("{:.2f} GHz", found.clock_ghz), ""});
  time("a load from L1", found.l1_latency_ns);
  time("a load from L2", found.l2_latency_ns);
  time("a load from DRAM", found.dram_latency_ns);
  time("the same after a prefetch instruction", found.hinted_dram_latency_ns);
  rate("reading L1", found.l1_rate);
  rate("reading L2, one core", found.l2_rate);
  rate("reading L2, all of its cores", found.l2_cluster_rate);
  for (const auto& [cores, bytes_per_ns] : found.dram_rates) {
    rate(fmt::format("reading DRAM, {} {}", cores, cores == 1 ? "core" : "cores"), bytes_per_ns);
  }
  rate("reading weights in decode", found.decode_rate);
  time("a fork and a join", found.fork_ns);
  time("a barrier", found.barrier_ns);
  return table.text();
}

int calibrate_command(Command& command) {
  Given output;
  Seconds budget;
  bool json = false;
  command.add("--output", &output, "FILE", "Write the profile, for --simulate FILE; - is stdout");
  command.add("--budget", &budget, "TIME", "For all the sampling (default: 50s)");
  add_cores(command);
  command.add_flag("--json", &json, "Print the profile in place of the table");
  command.parse();

  const double seconds = budget.value_or(50);
  const Outputs outputs({{kTheProfile, output}}, {}, json);
  const Machine machine = this_machine();
  ConditionLog conditions("/", allowed_cpus());
  const Calibration found = calibrate(machine, seconds, [&](const char* what, double done) {
    conditions.poll();
    print_progress(what, done, seconds * (1 - done));
  });
  std::vector<std::string> notes = conditions.warnings(machine.board);
  const std::string profile = readable_json(board_json(profile_of(machine, found, notes)));
  outputs.write({{kTheProfile, profile}});
  print_result(outputs.prints_json()
                   ? profile
                   : timing_line(machine.emulated ? Timing::emulated : Timing::measured,
                                 record_of(machine)) +
                         "\n\n" + calibration_table(found));
  print_notes("warning: ", notes);
  return kExitFine;
}

}  // namespace rvvtune
