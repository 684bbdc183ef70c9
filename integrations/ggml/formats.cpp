#include "ggml/formats.h"

#include <algorithm>

namespace rvvgemm::llama {

const Format* format_of(ggml_type type) {
  const auto* const found = std::ranges::find(kFormats, type, &Format::type);
  return found == kFormats.end() ? nullptr : found;
}

std::optional<rvvgemm_shape> shape_of(const ggml_tensor& tensor) {
  const Format* const format = format_of(tensor.type);
  if (format == nullptr || tensor.op != GGML_OP_NONE || tensor.view_src != nullptr ||
      tensor.ne[2] != 1 || tensor.ne[3] != 1 || !ggml_is_contiguous(&tensor)) {
    return std::nullopt;
  }
  const rvvgemm_shape shape{format->dtype, 0, tensor.ne[1], tensor.ne[0]};
  rvvgemm_layout layout{};
  const bool valid = rvvgemm_named_layout("default", &shape, &layout) == RVVGEMM_OK;
  return valid ? std::optional(shape) : std::nullopt;
}

rvvgemm_source source_of(const ggml_tensor& tensor, const void* data) {
  const rvvgemm_type stored = format_of(tensor.type)->stored;
  const std::int64_t stride =
      stored == RVVGEMM_TYPE_BLOCKS ? static_cast<std::int64_t>(tensor.nb[1]) : tensor.ne[0];
  return {data, stored, stride, nullptr, nullptr};
}

}  // namespace rvvgemm::llama
