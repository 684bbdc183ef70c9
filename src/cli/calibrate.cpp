#include "cli/commands.h"
#include "cli/outputs.h"
#include "input/words.h"
#include "machine/conditions.h"
#include "report/readable_json.h"
#include "report/summary.h"
#include "run/console.h"

namespace rvvtune {
namespace {

struct CalibrateOptions {
  Given output;
  Given budget;
  bool json = false;
};

int calibrate_here(const CalibrateOptions& given) {
  const double seconds = parse_seconds("--budget", given.budget.value_or("50s"));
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
                                 read_machine_key(Field(machine_json(machine), "this machine"))) +
                         "\n\n" + calibration_table(found));
  for (const std::string& note : notes) {
    print_note("warning: " + note);
  }
  return kExitFine;
}

}  // namespace

Command add_calibrate(CLI::App& command) {
  const auto given = std::make_shared<CalibrateOptions>();
  add_given(command, "--output", given->output, "FILE",
            "Write the profile, for --simulate FILE; - is stdout");
  add_given(command, "--budget", given->budget, "TIME", "For all the sampling (default: 50s)");
  command.add_flag("--json", given->json, "Print the profile in place of the table");
  return [given] { return calibrate_here(*given); };
}

}  // namespace rvvtune
