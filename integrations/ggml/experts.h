// ggml's MUL_MAT_ID as a list of products. With the innermost size first, the weights are [K, N,
// E], the ids [U, T], X is [K, R, T] and Y is [N, U, T]. Row (u, t) of Y is expert ids[u, t] times
// row (u % R, t) of X.
#pragma once

#include <cstdint>
#include <vector>

#include "ggml/buffer.h"

namespace rvvgemm::llama {

// In floats, from a row of X to the next; 0 unless they are evenly spaced.
std::int64_t row_stride_for_experts(const ggml_tensor& x);

// It keeps its memory from one node to the next.
class ExpertList {
 public:
  // The experts that any token chose, each with its rows. They stay valid until the next call.
  rvvgemm_products sort_rows(const PackedTensor& packed, const ggml_tensor& node);

 private:
  std::vector<std::size_t> next_;  // by expert: where its next row goes
  std::vector<std::int32_t> x_rows_;
  std::vector<std::int32_t> y_rows_;
  std::vector<rvvgemm_product> items_;
};

}  // namespace rvvgemm::llama
