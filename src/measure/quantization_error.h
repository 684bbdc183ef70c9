// What quantising a checkpoint's weights, and the activations, does to a layer's results.
#pragma once

#include "workload/real_weights.h"

namespace rvvtune {

// Each is the RMS of a change over the RMS of the original.
struct QuantizationError {
  double of_weights = 0;
  double of_results = 0;  // with seeded activations, quantised as the kernel does it
};

class ErrorSums {
 public:
  // A piece without originals adds nothing.
  void add(const WeightPiece& piece);
  [[nodiscard]] std::optional<QuantizationError> error() const;

 private:
  std::uint64_t pieces_ = 0;
  double weight_change_ = 0;
  double weights_ = 0;
  double result_change_ = 0;
  double results_ = 0;
};

}  // namespace rvvtune
