#include "machine/perf_calls.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "input/file.h"
#include "machine/sysfs.h"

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

  [[nodiscard]] PerfSettings settings() const override {
    const std::string cpus = std::filesystem::exists("/proc/cpuinfo")
                                 ? read_file("/proc/cpuinfo", kMostReportBytes)
                                 : "";
    return {.paranoid =
                static_cast<int>(first_number("/proc/sys/kernel/perf_event_paranoid").value_or(0)),
            .privileged = geteuid() == 0,
            .can_exclude_kernel = cpus.find("rv64") == std::string::npos ||
                                  cpus.find("sscofpmf") != std::string::npos,
            .nmi_watchdog = first_number("/proc/sys/kernel/nmi_watchdog") == 1.0};
  }
};

}  // namespace

PerfCalls& linux_perf_calls() {
  static LinuxPerfCalls calls;
  return calls;
}

}  // namespace rvvtune
