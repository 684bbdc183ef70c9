#include "cli/workload_options.h"
#include "compare/model_error.h"
#include "input/json.h"
#include "output/console.h"
#include "report/readable_json.h"
#include "report/summary.h"
#include "run/session.h"

namespace rvvtune {
namespace {

struct CheckModelOptions {
  Given report;
  Given simulate;
  bool json = false;
};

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

int check_model(const CheckModelOptions& given) {
  const Report report = load_report(*given.report);
  require_board_times(report);
  Session session(given.simulate ? *given.simulate : board_of(report));
  const std::vector<ModelError> errors =
      model_errors(report, session.source(), [](const Result& result, double done) {
        print_progress(name_of(result), done, std::nullopt);
      });
  print_result(given.json ? readable_json(model_errors_json(errors))
                          : fmt::format("{}\n{}\n\n{}", timing_line(report.timing, report.machine),
                                        timing_line(Timing::modelled, session.machine_record()),
                                        model_errors_text(errors)));
  for (const std::string& warning : report.warnings) {
    print_note("the board's run warned: " + printable(warning));
  }
  return kExitFine;
}

}  // namespace

void add_check_model(Command& command) {
  CheckModelOptions& given = command.runs(check_model);
  command
      .add("REPORT", &given.report, "REPORT",
           "From bench or tune on a board, with this version of the kernels")
      .required = true;
  command.add("--simulate", &given.simulate, "BOARD",
              "The profile to check, by name or as a file (default: that of the report's core)");
  command.add_flag("--json", &given.json, "Print JSON in place of the table");
}

}  // namespace rvvtune
