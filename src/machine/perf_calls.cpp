#include "machine/perf_calls.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "input/file.h"
#include "machine/sysfs.h"

namespace rvvtune {
namespace {

class LinuxPerfCalls final : public PerfCalls {
 public:
  int open(const perf_event_attr& attr, pid_t thread, int group_fd) override {
    constexpr int kAnyCpu = -1;
    const long fd =
        syscall(SYS_perf_event_open, &attr, thread, kAnyCpu, group_fd, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : static_cast<int>(fd);
  }
  void enable(int fd, bool on) override {
    ioctl(fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
  }
  long read(int fd, void* buffer, std::size_t bytes) override { return ::read(fd, buffer, bytes); }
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
