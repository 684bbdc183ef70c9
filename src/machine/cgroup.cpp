#include "machine/cgroup.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "input/words.h"
#include "machine/sysfs.h"

namespace rvvtune {
namespace {

// The least that `limit(folder, is_v2)` gives for this process's group and for those above it.
template <class Limit>
std::optional<double> tightest(const std::filesystem::path& root, const std::string& controller,
                               const Limit& limit) {
  std::optional<double> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // such as "4:cpu,cpuacct:/a/b"
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    const bool v2 = second == first;
    if (!v2 && !contains(split_at(line.substr(first, second - first), ','), controller)) {
      continue;
    }
    const std::filesystem::path mount = root / "sys/fs/cgroup" / (v2 ? "" : controller);
    for (auto group = std::filesystem::path(line.substr(second + 1)).relative_path();;
         group = group.parent_path()) {
      if (const std::optional<double> value = limit(mount / group, v2)) {
        least = std::min(*value, least.value_or(*value));
      }
      if (group.empty()) {
        break;
      }
    }
  }
  return least;
}

}  // namespace

std::optional<double> cgroup_memory_room(const std::filesystem::path& root) {
  return tightest(root, "memory", [](const std::filesystem::path& group, bool v2) {
    const auto limit = first_number(group / (v2 ? "memory.max" : "memory.limit_in_bytes"));
    const auto used = keyed_number(group / "memory.stat", v2 ? "anon " : "total_rss ");
    return limit ? std::optional(*limit - used.value_or(0)) : std::nullopt;
  });
}

// Without a quota, version 2 has "max 100000" and version 1 has -1.
std::optional<double> cgroup_cpu_quota(const std::filesystem::path& root) {
  return tightest(root, "cpu", [](const std::filesystem::path& group, bool v2) {
    double quota = 0;
    double period = 0;
    if (v2) {
      std::ifstream(group / "cpu.max") >> quota >> period;
    } else {
      quota = first_number(group / "cpu.cfs_quota_us").value_or(0);
      period = first_number(group / "cpu.cfs_period_us").value_or(0);
    }
    return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
  });
}

}  // namespace rvvtune
