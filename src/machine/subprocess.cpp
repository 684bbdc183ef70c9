#include "machine/subprocess.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <system_error>
#include <thread>

#include "input/error.h"
#include "input/file.h"

namespace rvvtune {
namespace {

bool is_signal(int status) { return status > kSignalled && status < kSignalled + NSIG; }

void watch_until_end(pid_t child, const std::function<void(pid_t)>& watch) {
  using std::chrono::milliseconds;
  try {
    siginfo_t ended{};
    for (milliseconds pause(2); ended.si_pid == 0; pause = std::min(2 * pause, milliseconds(50))) {
      watch(child);
      std::this_thread::sleep_for(pause);
      waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOHANG | WNOWAIT);
    }
  } catch (...) {
    kill(-child, SIGKILL);
    wait_for(child);
    throw;
  }
}

}  // namespace

MemoryFile::MemoryFile(std::string_view text)
    : descriptor_(memfd_create("rvvgemm-tune", MFD_CLOEXEC)) {
  if (descriptor_ < 0 ||
      (!text.empty() && pwrite(descriptor_, text.data(), text.size(), 0) != std::ssize(text))) {
    throw std::system_error(errno, std::generic_category(), "memfd_create");
  }
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::text() const {
  return read_file(fmt::format("/proc/self/fd/{}", descriptor_), kMostReportBytes);
}

int start_process(const std::vector<std::string>& command, const std::vector<int>& descriptors,
                  pid_t& child) {
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  for (std::size_t place = 0; place < descriptors.size(); ++place) {
    posix_spawn_file_actions_adddup2(&actions, descriptors[place], static_cast<int>(place));
  }
  // In a group of its own, so that Ctrl-C lets it finish and the best so far can be written.
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<char*> argv =
      mapped(command, [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  argv.push_back(nullptr);

  const int error = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error;
}

bool is_crash(int status) {
  const int signal = status - kSignalled;
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
}

int wait_for(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalled + WTERMSIG(status);
}

std::vector<pid_t> family_of(pid_t process) {
  std::vector<pid_t> family{process};
  for (std::size_t next = 0; next < family.size(); ++next) {
    std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", family[next]));
    for (pid_t child = 0; children >> child;) {
      family.push_back(child);
    }
  }
  return family;
}

std::string describe_status(int status) {
  return is_signal(status) ? fmt::format("a signal: {}", strsignal(status - kSignalled))
                           : fmt::format("status {}", status);
}

Finished run_process(const std::vector<std::string>& command, std::string_view input,
                     const std::function<void(pid_t)>& watch) {
  constexpr int kNotStarted = 127;
  const std::array<MemoryFile, 3> streams{MemoryFile(input), MemoryFile(), MemoryFile()};
  pid_t child = 0;
  const int error = start_process(
      command, {streams[0].descriptor(), streams[1].descriptor(), streams[2].descriptor()}, child);
  if (error == EAGAIN || is_machine_fault(error)) {
    throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
  }
  if (error != 0) {
    return {kNotStarted, "", std::generic_category().message(error)};
  }
  if (watch) {
    watch_until_end(child, watch);
  }
  const Finished finished{wait_for(child), streams[1].text(), streams[2].text()};
  if (is_signal(finished.status) && !is_crash(finished.status)) {
    throw_failure_of(command.front(), finished);
  }
  return finished;
}

std::string last_line_of(const std::string& log, std::string_view sign) {
  const std::size_t within = std::min(log.rfind(sign), log.find_last_not_of('\n'));
  const std::size_t start = log.rfind('\n', within) + 1;
  return log.substr(start, log.find('\n', start) - start);
}

void throw_failure_of(std::string_view what, const Finished& finished) {
  constexpr std::size_t kMostQuoted = 400;
  const bool killed = finished.status == kSignalled + SIGKILL;
  throw std::runtime_error(fmt::format(
      "{} ended with {}{}{}{}", what, describe_status(finished.status),
      finished.err.empty() ? "" : ": ", finished.err.substr(0, kMostQuoted),
      killed ? "; if the machine ran out of memory, free some and run the command again" : ""));
}

}  // namespace rvvtune
