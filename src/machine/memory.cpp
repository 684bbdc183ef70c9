#include "machine/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "input/error.h"
#include "machine/cgroup.h"
#include "machine/sysfs.h"

namespace rvvtune {

double physical_memory() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

double available_memory(const std::filesystem::path& root) {
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  double room =
      keyed_number(root / "proc/meminfo", "MemAvailable:").value_or(physical_memory() / 1024) *
      1024;
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    const double mapped = first_number(root / "proc/self/statm").value_or(0) * page;
    room = std::min(room, static_cast<double>(limit.rlim_cur) - mapped);
  }
  return std::min(room, cgroup_memory_room(root).value_or(room));
}

void require_memory(double bytes, std::string_view for_what) {
  // For the program, its threads' stacks and the kernel's page tables.
  constexpr double kProgramBytes = 30e6;
  bytes += kProgramBytes + bytes / 256;
  if (const double room = available_memory(); bytes > room) {
    throw InputError(
        "{} needs {:.2f} GB of memory and {:.2f} GB is available; choose a smaller size "
        "or a narrower dtype",
        for_what, bytes / 1e9, room / 1e9);
  }
}

}  // namespace rvvtune
