// Tells from the types and shapes of a module's tensors what matrix they hold.
#pragma once

#include "models/quantization.h"

namespace rvvtune {

struct StoredMatrix {
  Linear linear;     // with its sizes, storage, encoding and tensors
  std::string type;  // as a note names it
  bool has_kernel = false;
  double bytes = 0;  // of all its tensors
};

// None if they are no matrix. Only `scheme`, from the config, can tell what the shapes do not.
std::optional<StoredMatrix> matrix_of(std::map<std::string, Tensor> tensors,
                                      const std::optional<Scheme>& scheme);

}  // namespace rvvtune
