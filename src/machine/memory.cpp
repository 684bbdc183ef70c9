#include "machine/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "input/error.h"
#include "machine/sysfs.h"

namespace rvvtune {
namespace {

// Files in the page cache count as used, but give way.
double cgroup_room(const std::filesystem::path& root, double room) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool v2 = line.starts_with("0::");
    if (!v2 && line.find(":memory:") == std::string::npos) {
      continue;
    }
    const std::filesystem::path mount = root / (v2 ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (auto group = std::filesystem::path(line.substr(line.rfind(':') + 1)).relative_path();;
         group = group.parent_path()) {
      if (const auto limit =
              first_number(mount / group / (v2 ? "memory.max" : "memory.limit_in_bytes"))) {
        const auto used = keyed_number(mount / group / "memory.stat", v2 ? "anon " : "total_rss ");
        room = std::min(room, *limit - used.value_or(0));
      }
      if (group.empty()) {
        break;
      }
    }
  }
  return room;
}

}  // namespace

double available_memory(const std::filesystem::path& root) {
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  const double physical_kib = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * page / 1024;
  double room = keyed_number(root / "proc/meminfo", "MemAvailable:").value_or(physical_kib) * 1024;
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    const double mapped = first_number(root / "proc/self/statm").value_or(0) * page;
    room = std::min(room, static_cast<double>(limit.rlim_cur) - mapped);
  }
  return cgroup_room(root, room);
}

void require_memory(double bytes, std::string_view for_what) {
  if (const double room = available_memory(); bytes > room) {
    throw InputError(
        "{} needs {:.2f} GB of memory and {:.2f} GB is available; choose a smaller size "
        "or a narrower dtype",
        for_what, bytes / 1e9, room / 1e9);
  }
}

}  // namespace rvvtune
