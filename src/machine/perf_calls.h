// The system calls behind the counters, so that tests can stand in for a kernel with a PMU.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstddef>

namespace rvvtune {

// What decides the remedy for a counter that is missing. The defaults are Debian's on x86-64.
struct PerfSettings {
  int paranoid = 3;                // kernel.perf_event_paranoid
  bool privileged = false;         // root, to whom that does not apply
  bool can_exclude_kernel = true;  // a RISC-V core needs the Sscofpmf extension for it
  bool nmi_watchdog = true;        // it holds a counter
};

// Each is as in perf_event_open(2), but open() gives -errno on failure.
class PerfCalls {
 public:
  PerfCalls() = default;
  PerfCalls(const PerfCalls&) = delete;
  PerfCalls& operator=(const PerfCalls&) = delete;
  virtual ~PerfCalls() = default;

  virtual int open(const perf_event_attr& attr, pid_t thread, int group_fd) = 0;
  virtual void enable(int fd, bool on) = 0;
  virtual long read(int fd, void* buffer, std::size_t bytes) = 0;
  virtual void close(int fd) = 0;

  [[nodiscard]] virtual PerfSettings settings() const { return {}; }
};

PerfCalls& linux_perf_calls();

}  // namespace rvvtune
