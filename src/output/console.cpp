#include "output/console.h"

#include <fcntl.h>
#include <sys/ioctl.h>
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
bool results_on_stderr = false;

void to_stderr(const char* text) noexcept { static_cast<void>(std::fputs(text, stderr)); }

void clear_progress() noexcept {
  if (std::exchange(progress_showing, false)) {
    to_stderr("\r\033[K");
  }
}

}  // namespace

void open_console() {
  // A closed stdin, stdout or stderr would be the next file that is opened, such as the journal.
  // This puts something there that cannot be written.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) {
      open("/dev/null", O_RDONLY);  // takes the lowest free descriptor
    }
  }
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  const char* const given = std::getenv("COLUMNS");
  const std::size_t columns = given != nullptr ? std::strtoul(given, nullptr, 10) : 0;
  set_text_width(columns != 0 ? std::min<std::size_t>(columns, UINT16_MAX) : window.ws_col);
}

bool stdout_is_open() { return (fcntl(STDOUT_FILENO, F_GETFL) & O_ACCMODE) != O_RDONLY; }

void send_results_to_stderr() { results_on_stderr = true; }

void print_result(std::string_view text) {
  clear_progress();
  if (results_on_stderr) {
    to_stderr(std::string(text).c_str());
  } else if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
             std::fflush(stdout) != 0) {
    const int error = errno;
    throw_for_errno(error, "cannot write to stdout: " + std::generic_category().message(error));
  }
}

void print_note(std::string_view text) {
  clear_progress();
  to_stderr((printable(text) + '\n').c_str());
}

void print_notes(const std::string& prefix, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    print_note(prefix + text);
  }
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
