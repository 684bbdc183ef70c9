#include "cli/workload_options.h"
#include "input/json.h"
#include "input/words.h"
#include "machine/conditions.h"
#include "output/console.h"
#include "report/readable_json.h"
#include "report/summary.h"

namespace rvvtune {
namespace {

struct CalibrateOptions {
  Given output;
  Seconds budget;
  bool json = false;
};

int calibrate_here(const CalibrateOptions& given) {
  const double seconds = given.budget.value_or(50);
  const Outputs outputs({{kTheProfile, given.output}}, {}, given.json);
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
  for (const std::string& note : notes) {
    print_note("warning: " + note);
  }
  return kExitFine;
}

}  // namespace

void add_calibrate(Command& command) {
  CalibrateOptions& given = command.runs(calibrate_here);
  command.add("--output", &given.output, "FILE",
              "Write the profile, for --simulate FILE; - is stdout");
  command.add("--budget", &given.budget, "TIME", "For all the sampling (default: 50s)");
  command.add_flag("--json", &given.json, "Print the profile in place of the table");
}

}  // namespace rvvtune
