// Who is to multiply each weight: our kernels, or the engine's own.
#pragma once

#include "result/result.h"

namespace rvvtune {

struct WeightRace {
  const Result* any;  // of the weight
  bool leave_to_engine;
};

// For each weight that has ggml's time in all of its results. We take one that is verified and
// makes the request faster, as long as decode over all weights does not get slower than ggml's.
std::vector<WeightRace> races_of(const std::vector<Result>& results);

}  // namespace rvvtune
