#include "run/signals.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "emulate/emulator.h"
#include "machine/team.h"

namespace rvvtune {
namespace {

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE};
constexpr int kInterruptedStatus = 128 + SIGINT;

// A handler may use nothing that allocates, so all of this is made ready beforehand.
std::atomic<std::int64_t> interrupted_at_ms{0};
char** own_command = nullptr;
std::vector<const char*> resume_command;
std::array<char, 1024> crash_line;
std::atomic<std::size_t> crash_line_size{0};
std::atomic_flag crashing;
int crash_journal = -1;

void write_text(int file, std::string_view text) {
  [[maybe_unused]] const ssize_t ignored = write(file, text.data(), text.size());
}

// One Ctrl-C often arrives twice, from the terminal and from a wrapper such as timeout.
void on_interrupt(int /*signal*/, siginfo_t* /*cause*/, void* /*context*/) {
  constexpr std::int64_t kEchoMs = 500;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000 + 1;
  std::int64_t first_ms = 0;
  if (interrupted_at_ms.compare_exchange_strong(first_ms, now_ms)) {
    const int error = errno;
    write_text(
        STDERR_FILENO,
        "\nrvvgemm-tune: stopping, to save what is done so far; Ctrl-C again quits at once\n");
    errno = error;
  } else if (now_ms > first_ms + kEchoMs) {
    _exit(kInterruptedStatus);
  }
}

void on_crash(int signal, siginfo_t* /*cause*/, void* context) {
  if (signal == SIGILL && emulate_instruction(context)) {
    return;
  }
  if (crash_line_size != 0) {
    while (crashing.test_and_set()) {  // the other workers run the same kernel
      pause();
    }
    write_text(crash_journal, {crash_line.data(), crash_line_size});
    write_text(STDERR_FILENO,
               "\nrvvgemm-tune: a kernel crashed, and the journal says so; resuming without it\n");
    unpin(0);
    execv("/proc/self/exe", const_cast<char* const*>(resume_command.data()));
    write_text(STDERR_FILENO,
               "rvvgemm-tune: could not start again; run the same command with --resume\n");
  }
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void install(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = flags | SA_SIGINFO;
  sigaction(signal, &action, nullptr);
}

}  // namespace

void settle_signals(int argc, char** argv) {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  own_command = argv;
  resume_command.assign(argv, argv + argc);
  if (std::ranges::count(resume_command, std::string_view("--resume")) == 0) {
    resume_command.push_back("--resume");
  }
  resume_command.push_back(nullptr);
}

void start_again() {
  execv("/proc/self/exe", own_command);
  throw std::system_error(errno, std::generic_category(), "could not start again");
}

void catch_interrupts() {
  install(SIGINT, on_interrupt, SA_RESTART);
  install(SIGTERM, on_interrupt, SA_RESTART);
}

bool interrupted() { return interrupted_at_ms != 0; }

void check_in() {
  if (interrupted()) {
    throw Interruption();
  }
}

void on_crash_record(int journal, const std::string& line) {
  if (std::exchange(crash_journal, journal) < 0) {
    for (const int signal : kCrashSignals) {
      install(signal, on_crash, SA_NODEFER);  // a blocked signal would stay blocked across exec
    }
  }
  crash_line_size = 0;
  crash_line_size = line.copy(crash_line.data(), crash_line.size());
}

}  // namespace rvvtune
