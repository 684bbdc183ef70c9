#include "export/formats.h"
#include "report/summary.h"

namespace rvvtune {

std::string markdown_summary(const Report& report) {
  Document document = summary_of(report);
  document.add(interruption_note(report).value_or(""));
  return fmt::format(
      "**{} on {}**\n\n{}", markdown_text(report.model.empty() ? "Linear layers" : report.model),
      markdown_text(report.machine.core.empty() ? "an unknown machine" : report.machine.core),
      document.markdown());
}

}  // namespace rvvtune
