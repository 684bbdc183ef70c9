#include "ggml/experts.h"

#include <utility>

namespace rvvgemm::llama {

std::int64_t row_stride_for_experts(const ggml_tensor& x) {
  const std::size_t bytes = x.nb[x.ne[1] == 1 ? 2 : 1];
  const bool even = x.ne[2] == 1 || x.nb[2] == bytes * static_cast<std::size_t>(x.ne[1]);
  return even && bytes >= ggml_row_size(x.type, x.ne[0])
             ? static_cast<std::int64_t>(bytes / sizeof(float))
             : 0;
}

rvvgemm_products ExpertList::sort_rows(const PackedTensor& packed, const ggml_tensor& node) {
  const ggml_tensor& ids = *node.src[2];
  const auto chosen = static_cast<std::size_t>(ids.ne[0]);
  const auto rows = static_cast<std::size_t>(ggml_nelements(&ids));
  const auto rows_a_token = static_cast<std::size_t>(node.src[1]->ne[1]);
  const auto expert_of = [&](std::size_t row) {
    const auto* const id = static_cast<const std::byte*>(ids.data) + row % chosen * ids.nb[0] +
                           row / chosen * ids.nb[1];
    const auto expert = static_cast<std::size_t>(*reinterpret_cast<const std::int32_t*>(id));
    GGML_ASSERT(expert < packed.weights.size());
    return expert;
  };

  next_.assign(packed.weights.size(), 0);
  for (std::size_t row = 0; row < rows; ++row) {
    ++next_[expert_of(row)];
  }
  x_rows_.resize(rows);
  y_rows_.resize(rows);
  items_.clear();
  for (std::size_t expert = 0, first = 0; expert < next_.size(); ++expert) {
    if (const std::size_t count = std::exchange(next_[expert], first); count != 0) {
      items_.push_back({&packed.weights[expert], static_cast<std::int64_t>(count), &x_rows_[first],
                        &y_rows_[first], nullptr});
      first += count;
    }
  }
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t place = next_[expert_of(row)]++;
    x_rows_[place] =
        static_cast<std::int32_t>(row / chosen * rows_a_token + row % chosen % rows_a_token);
    y_rows_[place] = static_cast<std::int32_t>(row);
  }
  return {items_.data(), std::ssize(items_), static_cast<std::int64_t>(rows)};
}

}  // namespace rvvgemm::llama
