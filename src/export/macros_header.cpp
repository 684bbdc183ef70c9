#include "export/formats.h"
#include "report/escapes.h"

namespace rvvtune {

std::string macros_header(const Report& report) {
  const KernelPoint* const winner = report.user_kernel ? report.user_kernel->winner() : nullptr;
  if (winner == nullptr) {
    throw InputError(
        "{}: it has timed no kernel of yours; give a report that was made with --kernel",
        report.origin);
  }
  std::string text = fmt::format(
      "{}, for {}.\n * With them it ran at {:.2f} times the speed of default, {} on {}.{}\n */\n",
      kMacrosOpening, c_comment_text(report.user_kernel->file), *winner->speed_up,
      report.timing_name(), c_comment_text(describe(report.machine)),
      report.interrupted ? kPartialHeaderLine : "");
  for (const auto& [name, value] : winner->macros) {
    if (!is_macro(name, value)) {
      throw InputError("{}: {}={} is no macro that -D takes", report.origin, name, value);
    }
    text += fmt::format("#define {} {}\n", name, value);
  }
  return text;
}

}  // namespace rvvtune
