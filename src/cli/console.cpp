#include "cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "input/error.h"
#include "machine/stopwatch.h"
#include "report/text_table.h"

namespace rvvtune {
namespace {

bool progress_showing = false;

void to_stderr(const char* text) noexcept { static_cast<void>(std::fputs(text, stderr)); }

void clear_progress() noexcept {
  if (std::exchange(progress_showing, false)) {
    to_stderr("\r\033[K");
  }
}

}  // namespace

void print_result(std::string_view text) {
  clear_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to stdout: {}", std::generic_category().message(errno));
  }
}

void print_note(std::string_view text) {
  clear_progress();
  to_stderr((printable(text) + '\n').c_str());
}

void print_error(const char* text) noexcept {
  clear_progress();
  to_stderr("rvvgemm-tune: ");
  for (const char letter : std::string_view(text)) {
    static_cast<void>(std::fputc(static_cast<unsigned char>(letter) < ' ' ? '?' : letter, stderr));
  }
  to_stderr("\n");
}

void print_progress(std::string_view activity, double done, std::optional<double> seconds_left) {
  static const bool terminal = isatty(STDERR_FILENO) == 1;
  static std::optional<Stopwatch> since_last;
  if (since_last && since_last->seconds() < (terminal ? 0.2 : 5.0)) {
    return;
  }
  since_last.emplace();
  std::string line =
      fmt::format("[{:3.0f}%] {}", 100 * std::clamp(done, 0.0, 1.0), printable(activity));
  line += seconds_left ? fmt::format(", {:.0f} s left", std::max(0.0, *seconds_left)) : "";
  clear_progress();
  progress_showing = terminal;
  to_stderr((terminal ? line : line + '\n').c_str());
}

}  // namespace rvvtune
