// A pass as the sum of its kernels' benchmarks. Under --simulate, that is the pass.
#pragma once

#include <functional>
#include <vector>

#include "forward/pass.h"
#include "measure/cost_source.h"

namespace rvvtune {

// Packing is timed only for a model: a real pass does its own.
PassTimes predict_pass(CostSource& source, const Model& model, const std::vector<Phase>& phases,
                       const Effort& each);

}  // namespace rvvtune
