#include "machine/sysfs.h"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace rvvtune {
namespace {

std::optional<double> leading_number(const std::string& text) {
  double value = 0;
  return std::istringstream(text) >> value ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string first_line(const std::filesystem::path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

std::optional<double> first_number(const std::filesystem::path& path) {
  return leading_number(first_line(path));
}

std::optional<double> keyed_number(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) {
      return leading_number(line.substr(key.size()));
    }
  }
  return std::nullopt;
}

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder,
                                              std::string_view prefix) {
  std::vector<std::filesystem::path> entries;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().filename().string().starts_with(prefix)) {
      entries.push_back(entry.path());
    }
  }
  std::ranges::sort(entries);
  return entries;
}

std::filesystem::path cpu_folder(const std::filesystem::path& root, int cpu) {
  return root / "sys/devices/system/cpu" / ("cpu" + std::to_string(cpu));
}

}  // namespace rvvtune
