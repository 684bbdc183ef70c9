// The limits that a container or a service puts on this process. `root` holds proc/ and sys/.
#pragma once

#include <filesystem>
#include <optional>

namespace rvvtune {

// The bytes that the tightest limit leaves. Files in the page cache give way, so they do not count.
std::optional<double> cgroup_memory_room(const std::filesystem::path& root);

// The cores' worth of time that the tightest quota allows, such as 1.5.
std::optional<double> cgroup_cpu_quota(const std::filesystem::path& root);

}  // namespace rvvtune
