// One config, tried on one problem.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "measure/config.h"

namespace rvvtune {

enum class TrialStatus : std::uint8_t { timed, wrong, crashed };

struct Trial {
  Config config;
  TrialStatus status = TrialStatus::timed;
  double cost_ns = 0;  // for ranking only: the lowest of many noisy costs is too low
  std::size_t samples = 0;
  std::string failure;
};

Json trial_json(const Trial& trial);
Trial read_trial(const Field& field);

}  // namespace rvvtune
