// The cost of paths: timed by the pipeline model, and kept on disk by the hash of their
// instructions.
#pragma once

#include <filesystem>
#include <mutex>
#include <unordered_map>

#include "simulate/pipeline.h"

namespace rvvtune {

// Raised when the same code and profile would get other times.
inline constexpr int kModelVersion = 3;

class CoreModel {
 public:
  // The cache is an aid only: one that cannot be read or written is done without, and a damaged
  // entry is made again. An empty `cache_folder` is none.
  CoreModel(Tools tools, const std::filesystem::path& cache_folder);

  [[nodiscard]] const Tools& tools() const { return tools_; }

  // What each path adds to the instructions before it. Any number of threads may ask at once.
  std::vector<CoreCost> costs(std::span<const Path* const> paths);

  // It stays valid for as long as this object.
  Pipeline::Listing disassembled(const Words& words);

  [[nodiscard]] std::vector<Issued> timeline(const Pipeline::Listing& code) const {
    return pipeline_.timeline(code);
  }

 private:
  Tools tools_;
  Pipeline pipeline_;
  std::filesystem::path cache_;
  std::mutex mutex_;
  std::unordered_map<std::string, CoreCost> known_;
};

}  // namespace rvvtune
