// A pass on a modelled board: the sum of its calls.
#pragma once

#include <vector>

#include "forward/pass.h"
#include "measure/cost_source.h"

namespace rvvtune {

PassTimes model_pass(CostSource& source, const Model& model, const std::vector<Phase>& phases);

}  // namespace rvvtune
