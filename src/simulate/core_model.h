// The cost of probes: traced, timed by the pipeline model, and kept on disk by the code's hash.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "simulate/pipeline.h"

namespace rvvtune {

// Raised when the same code and profile would get other times.
inline constexpr int kModelVersion = 2;

// A cost as a sum of probes' costs, each taken some number of times.
using Terms = std::map<Probe, double>;

// Adds `times` calls of `probe`. One that is long in `field` is a loop, so it becomes two short
// ones with the same remainder, which differ by one `unit`.
void add_scaled(Terms& terms, Probe probe, std::int64_t Probe::* field, std::int64_t unit,
                double times);

class CoreModel {
 public:
  // The cache is an aid only: one that cannot be read or written is done without, and a damaged
  // entry is made again. An empty `cache_folder` is none.
  CoreModel(Tools tools, const std::filesystem::path& cache_folder);

  [[nodiscard]] const Tools& tools() const { return tools_; }
  [[nodiscard]] const std::string& code_hash() const { return code_hash_; }

  // Traces all that is new in one run of QEMU. The costs of a user's tile are not kept on disk.
  void learn(const std::vector<const Terms*>& all);

  CoreCost cost(const Terms& terms);

 private:
  void trace(const std::string& program, const std::set<Probe>& unknown);

  Tools tools_;
  Pipeline pipeline_;
  std::string code_hash_;
  std::filesystem::path cache_;
  std::map<std::string, CoreCost> known_;  // by probe_text
};

}  // namespace rvvtune
