// With RVVGEMM_PROFILE set, a table at exit tells where the engine's time went.
#pragma once

#include <rvvgemm.h>

#include <chrono>
#include <string>

namespace rvvgemm::adapter {

using Clock = std::chrono::steady_clock;

bool is_profiling();

// Of a call that began at `start` and has just ended.
void record_call(const std::string& layer, const rvvgemm_weight& weight, const rvvgemm_call& call,
                 Clock::time_point start);

}  // namespace rvvgemm::adapter
