#include "simulate/core_model.h"

#include <bit>
#include <fstream>
#include <sstream>

#include "input/hash.h"
#include "input/lists.h"

namespace rvvtune {
namespace {

using Numbers = std::array<double, sizeof(CoreCost) / sizeof(double)>;

// The checksum covers the file's name too, which says what model the cost is for.
std::string cache_line(const std::filesystem::path& file, const std::string& key,
                       const CoreCost& cost) {
  const std::string entry = fmt::format("{} {}", key, fmt::join(std::bit_cast<Numbers>(cost), " "));
  return entry + ' ' + stable_hash(file.filename().string() + entry);
}

// Files that have not been written for long go, and so does one that is slow to read.
void forget_old_costs(const std::filesystem::path& folder) {
  constexpr std::chrono::days kKept{14};
  constexpr std::uintmax_t kMostBytes = 4 << 20;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.file_size(ignored) > kMostBytes ||
        entry.last_write_time(ignored) < std::filesystem::file_time_type::clock::now() - kKept) {
      std::filesystem::remove(entry, ignored);
    }
  }
}

}  // namespace

CoreModel::CoreModel(Tools tools, const std::filesystem::path& cache_folder)
    : tools_(std::move(tools)), pipeline_(tools_) {
  if (cache_folder.empty()) {
    return;
  }
  cache_ = cache_folder / stable_hash(fmt::format("{} {} {}", kModelVersion, tools_.llvm_version,
                                                  fmt::join(tools_.llvm_target, " ")));
  std::error_code ignored;
  std::filesystem::create_directories(cache_folder, ignored);
  forget_old_costs(cache_folder);

  std::ifstream file(cache_);
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string key;
    Numbers numbers{};
    words >> key;
    for (double& number : numbers) {
      words >> number;
    }
    if (const auto cost = std::bit_cast<CoreCost>(numbers); line == cache_line(cache_, key, cost)) {
      known_[key] = cost;
    }
  }
}

std::vector<CoreCost> CoreModel::costs(std::span<const Path* const> paths) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> keys;  // of each path's `before`, and of that with the path
  std::vector<std::string> new_keys;
  std::vector<Words> new_code;
  for (const Path* path : paths) {
    Words code;
    for (const Words* more : {&path->before, &path->words}) {
      code.insert(code.end(), more->begin(), more->end());
      keys.push_back(
          stable_hash({reinterpret_cast<const char*>(code.data()), std::span(code).size_bytes()}));
      if (!known_.contains(keys.back()) && !contains(new_keys, keys.back())) {
        new_keys.push_back(keys.back());
        new_code.push_back(code);
      }
    }
  }
  if (!new_code.empty()) {
    std::string lines;
    for (std::size_t i = 0; const CoreCost& cost : pipeline_.run(new_code)) {
      known_[new_keys[i]] = cost;
      lines += cache_line(cache_, new_keys[i++], cost) + '\n';
    }
    std::ofstream(cache_, std::ios::app) << lines;
  }
  std::vector<CoreCost> costs(paths.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    costs[i / 2].add(known_.at(keys[i]), i % 2 == 0 ? -1 : 1);
  }
  return costs;
}

Pipeline::Listing CoreModel::disassembled(const Words& words) {
  const std::scoped_lock lock(mutex_);
  return pipeline_.disassembled({&words, 1}).front();
}

}  // namespace rvvtune
