// Reads the small text files of /sys and /proc. A missing file is no error: kernels differ.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rvvtune {

// Empty if there is none.
std::string first_line(const std::filesystem::path& path);

// The number that the file starts with.
std::optional<double> first_number(const std::filesystem::path& path);

// The number after `key` on the first line that starts with it.
std::optional<double> keyed_number(const std::filesystem::path& path, std::string_view key);

// The entries of `folder` whose names start with `prefix`, sorted.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder,
                                              std::string_view prefix);

std::filesystem::path cpu_folder(const std::filesystem::path& root, int cpu);

}  // namespace rvvtune
