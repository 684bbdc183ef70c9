// All that was found out about one problem.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/cost_source.h"
#include "workload/selection.h"

namespace rvvtune {

struct Outcome {
  Job job;
  std::vector<std::string> twins;
  std::string config_name;  // "default" or "sglang" if the config is that, and otherwise empty
  Measurement chosen;
  std::optional<Verdict> verdict;
  std::optional<Measurement> default_config;
  std::optional<Measurement> sglang;
  std::optional<int> threads = std::nullopt;  // if the user fixed those of the named configs
  Json extra = Json::object();                // further fields of its result
};

}  // namespace rvvtune
