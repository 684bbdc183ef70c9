// The result in FP64, from the format's definition of one weight and with no kernel's code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "workload/operands.h"

namespace rvvtune {

// The gap between neighbouring values of `type` at `value`.
double unit_in_last_place(double value, rvvgemm_type type);

struct Comparison {
  double max_error = 0;
  double max_error_in_tolerances = 0;  // infinite for an output that is no number
  std::string first_failure;           // empty if there is none
};

// [M,K], in the order of the weight's columns.
struct Activations {
  std::vector<double> given;
  std::vector<double> multiplied;  // what their int8 form stands for, if the kernel makes one
};

Activations activations_of(const Problem& problem, const WeightOperands& weight,
                           const CallOperands& inputs);

class Reference {
 public:
  Reference(const Problem& problem, const WeightOperands& weight, const CallOperands& inputs);

  // Against exact arithmetic on the operands as quantised. For any inputs, the tolerance is the
  // error bound of docs/library.md. That grows with K, and would hide one lost product among
  // thousands. With random inputs the roundings cancel, so their tolerance grows with sqrt(K).
  enum class Inputs : std::uint8_t { random, any };
  [[nodiscard]] Comparison compare(const void* y, std::int64_t y_stride,
                                   Inputs inputs = Inputs::random) const;

  // What quantising the activations costs: the RMS of the change, over the RMS of the result.
  [[nodiscard]] std::optional<double> quantization_loss() const { return quantization_loss_; }

 private:
  Problem problem_;
  std::vector<double> exact_;  // [N,M]
  std::vector<double> magnitude_;
  std::optional<double> quantization_loss_;
};

}  // namespace rvvtune
