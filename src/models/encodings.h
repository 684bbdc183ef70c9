// Tells from the types and shapes of a module's tensors what matrix they hold.
#pragma once

#include "models/quantization.h"

namespace rvvtune {

struct StoredMatrix {
  Linear linear;     // with its sizes, storage, encoding and tensors
  std::string type;  // as a note names it
  bool has_kernel = false;
  double bytes = 0;  // of all its tensors

  [[nodiscard]] bool has_sizes() const { return linear.n != 0; }

  // For tensors that hold a matrix in a way that is not known.
  void forget_sizes();
};

// Only `scheme`, from the config, can tell what the shapes do not.
StoredMatrix matrix_of(std::map<std::string, Tensor> tensors, const std::optional<Scheme>& scheme);

// Of the tensors that can hold a module's matrix, each the last part of a name.
inline constexpr std::array kMainParts{"weight", "qweight", "weight_packed", "blocks"};

}  // namespace rvvtune
