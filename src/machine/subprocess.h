// Runs another program.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rvvtune {

inline constexpr int kSignalled = 128;

struct Finished {
  int status;  // 127 if it could not start, kSignalled + the signal if one ended it
  std::string out;
  std::string err;
};

// For a child's input or output. It needs no reader while the child writes, as a pipe would.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text = {});
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::string text() const;

 private:
  int descriptor_;
};

// `command[0]` is looked up in PATH. No shell reads any of it. `descriptors` become the child's 0,
// 1 and so on. Gives an errno, or 0.
int start_process(const std::vector<std::string>& command, const std::vector<int>& descriptors,
                  pid_t& child);

// Whether a status, as in Finished, is that of a signal which a program's own instructions raise:
// SIGSEGV, SIGBUS, SIGILL or SIGFPE.
bool is_crash(int status);

// Waits for a child, and gives its status as in Finished. A script that wraps a program reports
// that program's signal in the same way.
int wait_for(pid_t child);

// A process, and all that descend from its main thread. A program may be the child of a script.
std::vector<pid_t> family_of(pid_t process);

// "status 1", or the name of the signal.
std::string describe_status(int status);

// Runs a command to its end. Throws std::runtime_error if a signal from outside ended it, since its
// output then says nothing about its input. `watch` is called with the child many times a second,
// and if that throws, the child is killed.
Finished run_process(const std::vector<std::string>& command, std::string_view input = {},
                     const std::function<void(pid_t)>& watch = nullptr);

// Of a talkative program's log: the last line that holds `sign`, or else the last of all.
std::string last_line_of(const std::string& log, std::string_view sign);

// Throws std::runtime_error, with the status and the start of its stderr.
[[noreturn]] void throw_failure_of(std::string_view what, const Finished& finished);

}  // namespace rvvtune
