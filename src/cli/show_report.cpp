#include "cli/commands.h"
#include "output/console.h"
#include "report/summary.h"

namespace rvvtune {

int show_report(const Report& report, bool as_json, const std::vector<std::string>& notes) {
  print_result(as_json ? report_text(report) : summary_of(report).text());
  if (as_json) {
    print_notes("warning: ", report.warnings);
  }
  std::ranges::for_each(notes, print_note);
  if (report.interrupted) {
    return kExitInterrupted;
  }
  // A search may throw a faulty point out, as it does a config. Otherwise the fault is the finding.
  const bool faulty_kernel =
      report.user_kernel && (report.command != "tune" || report.results.empty()) &&
      std::ranges::any_of(report.user_kernel->points, &KernelPoint::is_faulty);
  if (faulty_kernel || std::ranges::any_of(report.results, &Result::failed_verification)) {
    return kExitFailed;
  }
  return report.results.empty() && (report.sweep || report.user_kernel) ? kExitBadInput : kExitFine;
}

}  // namespace rvvtune
