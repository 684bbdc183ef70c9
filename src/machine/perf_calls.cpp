#include "machine/perf_calls.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace rvvtune {
namespace {

long or_errno(long result) { return result < 0 ? -errno : result; }

class LinuxPerfCalls final : public PerfCalls {
 public:
  int open(const perf_event_attr& attr, pid_t thread, int group_fd) override {
    constexpr int kAnyCpu = -1;
    return static_cast<int>(or_errno(
        syscall(SYS_perf_event_open, &attr, thread, kAnyCpu, group_fd, PERF_FLAG_FD_CLOEXEC)));
  }
  int ioctl(int fd, unsigned long request, unsigned long argument) override {
    return static_cast<int>(or_errno(::ioctl(fd, request, argument)));
  }
  long read(int fd, void* buffer, std::size_t bytes) override {
    return or_errno(::read(fd, buffer, bytes));
  }
  void close(int fd) override { ::close(fd); }
};

}  // namespace

PerfCalls& linux_perf_calls() {
  static LinuxPerfCalls calls;
  return calls;
}

}  // namespace rvvtune
