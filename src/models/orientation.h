// Holds the shapes of safetensors against the model's width, which shows how they really lie.
#pragma once

#include <set>

#include "models/encodings.h"

namespace rvvtune {

// GPT-2's blocks hold [K, N], which shows in the length of a bias, and so do some families' stacks
// of experts, which shows in where the hidden size is.
void turn_transposed(std::vector<StoredMatrix>& matrices, std::int64_t hidden);

// A quantiser may pack or turn a matrix, and store it in any type. That shows where a layer that
// reads or writes the hidden state has none of the `widths` that this can have. All that are stored
// like such a layer then lose their sizes. Bare floats are above suspicion unless the config says
// `quantized`.
void distrust_misfits(std::vector<StoredMatrix>& matrices, const std::set<std::int64_t>& widths,
                      bool quantized);

}  // namespace rvvtune
