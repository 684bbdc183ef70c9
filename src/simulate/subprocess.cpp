#include "simulate/subprocess.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "input/error.h"
#include "input/json.h"

namespace rvvtune {
namespace {

// A file in memory needs no reader while the child writes, as a pipe would.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text = {})
      : descriptor_(memfd_create("rvvgemm-tune", MFD_CLOEXEC)) {
    if (descriptor_ < 0 ||
        (!text.empty() && pwrite(descriptor_, text.data(), text.size(), 0) != std::ssize(text))) {
      throw std::system_error(errno, std::generic_category(), "memfd_create");
    }
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string text() const {
    return read_file(fmt::format("/proc/self/fd/{}", descriptor_), kMostReportBytes);
  }

 private:
  int descriptor_;
};

}  // namespace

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
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) {
    argv.push_back(const_cast<char*>(word.c_str()));
  }
  argv.push_back(nullptr);

  const int error = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error;
}

Finished run_process(const std::vector<std::string>& command, std::string_view input) {
  constexpr int kNotStarted = 127;
  constexpr int kSignalled = 128;
  const std::array<MemoryFile, 3> streams{MemoryFile(input), MemoryFile(), MemoryFile()};
  pid_t child = 0;
  const int error = start_process(
      command, {streams[0].descriptor(), streams[1].descriptor(), streams[2].descriptor()}, child);
  if (error != 0) {
    return {kNotStarted, "", std::generic_category().message(error)};
  }
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : kSignalled + WTERMSIG(status),
          streams[1].text(), streams[2].text()};
}

std::string output_of(const std::vector<std::string>& command, std::string_view input) {
  constexpr std::size_t kMostQuoted = 400;
  Finished finished = run_process(command, input);
  if (finished.status != 0) {
    throw InputError("{} ended with status {}: {}", command.front(), finished.status,
                     finished.err.substr(0, kMostQuoted));
  }
  return std::move(finished.out);
}

}  // namespace rvvtune
