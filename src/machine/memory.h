// How much memory a run may take.
#pragma once

#include <filesystem>
#include <string_view>

namespace rvvtune {

// The least of what the kernel, this process's cgroup and its address-space limit leave.
double available_memory(const std::filesystem::path& root = "/");

// All that the machine has.
double physical_memory();

// Throws InputError if `bytes` is more than that.
void require_memory(double bytes, std::string_view for_what);

}  // namespace rvvtune
