// The weight of one linear layer, quantised if need be, and packed.
#pragma once

#include <rvvgemm/sglang.h>

#include <string>
#include <vector>

namespace rvvgemm::torch {

// Those that can be made from floats.
std::vector<std::string> dtype_names();

// Throws std::invalid_argument, with the cause, for whatever it cannot take.
class PackedLayer {
 public:
  // `weight` is a float [N,K], and is not kept. Only W4A8 heeds `group_size`.
  PackedLayer(const std::string& name, const sglang::Tensor& weight, const std::string& dtype,
              int group_size);

  // `x` is [..., K] and `y` [..., N], both contiguous. A bias is FP32 [N].
  void multiply(const sglang::Tensor& x, const sglang::OptionalTensor& bias,
                const sglang::Tensor& y) const;

  // The [N,K] that the kernels multiply by: in its own type if that is a float, and otherwise FP32.
  [[nodiscard]] sglang::Tensor unpack() const;

  [[nodiscard]] std::size_t bytes() const { return packed_.storage.nbytes(); }

 private:
  std::string name_;
  sglang::PackedWeight packed_;
};

}  // namespace rvvgemm::torch
