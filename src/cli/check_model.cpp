#include "cli/workload_options.h"
#include "compare/model_error.h"
#include "input/json.h"
#include "output/console.h"
#include "report/summary.h"
#include "run/session.h"

namespace rvvtune {
namespace {

std::string board_of(const Report& report) {
  const std::optional<Board> board = board_with_core(report.machine.core);
  if (!board) {
    throw InputError(
        "{} is from the core \"{}\", which has no profile; run calibrate --output FILE on that "
        "board, and add --simulate FILE",
        report.origin, report.machine.core);
  }
  return board->id;
}

}  // namespace

int check_model_command(Command& command) {
  Given report_file;
  Given simulate;
  bool json = false;
  command.add("REPORT", &report_file, "REPORT",
              "From bench or tune on a board, with this version of the kernels");
  command.add("--simulate", &simulate, "BOARD",
              "The profile to check, by name or as a file (default: that of the report's core)");
  command.add_flag("--json", &json, "Print JSON in place of the table");
  command.parse();

  const Report report = load_report(*report_file);
  require_board_times(report);
  Session session(simulate ? *simulate : board_of(report));
  const std::vector<ModelError> errors = model_errors(
      report, session.source(),
      [](const Result& result, double done) { print_progress(name_of(result), done); });
  print_result(json ? readable_json(model_errors_json(errors))
                    : fmt::format("{}\n{}\n\n{}", timing_line(report.timing, report.machine),
                                  timing_line(Timing::modelled, session.machine_record()),
                                  model_errors_text(errors)));
  print_notes("the board's run warned: ", report.warnings);
  return kExitFine;
}

}  // namespace rvvtune
