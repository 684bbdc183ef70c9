// Gives each tensor of a checkpoint its place: in a linear layer, or among what is known to be
// none.
#pragma once

#include "models/encodings.h"
#include "models/terms.h"

namespace rvvtune {

struct Inventory {
  // By block. Whatever may be a linear layer is here, if need be without a kernel or without sizes.
  std::vector<StoredMatrix> matrices;
  std::optional<StoredMatrix> embedding;
  std::vector<Block> blocks;
  std::map<std::string, double> other_bytes;  // as in Model
};

// Throws InputError if the tensors are those of an encoder.
Inventory inventory_of(const Checkpoint& checkpoint, const std::optional<Scheme>& scheme,
                       Terms& terms);

// For safetensors: turns the matrices that lie transposed, and forgets sizes that cannot be.
void check_shapes(Inventory& found, const Terms& terms, bool quantized);

}  // namespace rvvtune
