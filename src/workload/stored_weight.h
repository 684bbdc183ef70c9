// Reads a checkpoint's weights in the form that rvvgemm_pack takes.
#pragma once

#include "models/model.h"
#include "workload/operands.h"

namespace rvvtune {

// Some output channels of one matrix of a stack.
struct Channels {
  std::int64_t copy;
  std::int64_t first;
  std::int64_t count;
};

// The encoding of `linear` must be readable.
WeightOperands read_weight(const Linear& linear, const Channels& channels);

}  // namespace rvvtune
