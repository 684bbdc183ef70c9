// Reads a whole file of the user's.
#pragma once

#include <filesystem>
#include <string>

namespace rvvtune {

inline constexpr std::size_t kMostSettingsBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMostReportBytes = std::size_t{1} << 30;

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

}  // namespace rvvtune
