#include "ggml/formats.h"

#include <strings.h>

#include <cstdint>
#include <string>

namespace rvvgemm::llama {

// ggml has "f16" for our "fp16", and "q4_K".
std::optional<rvvgemm_dtype> dtype_of(ggml_type type) {
  const std::string theirs = ggml_type_name(type) != nullptr ? ggml_type_name(type) : "";
  const std::string name = theirs.starts_with('f') ? "fp" + theirs.substr(1) : theirs;
  for (rvvgemm_dtype dtype = 0; rvvgemm_dtype_name(dtype) != nullptr; ++dtype) {
    if (strcasecmp(rvvgemm_dtype_name(dtype), name.c_str()) == 0) {
      return dtype;
    }
  }
  return std::nullopt;
}

std::optional<rvvgemm_shape> shape_of(const ggml_tensor& tensor) {
  const std::optional<rvvgemm_dtype> dtype = dtype_of(tensor.type);
  if (!dtype || tensor.op != GGML_OP_NONE || tensor.view_src != nullptr || tensor.ne[3] != 1 ||
      !ggml_is_contiguous(&tensor)) {
    return std::nullopt;
  }
  const rvvgemm_shape shape{*dtype, 0, tensor.ne[1], tensor.ne[0]};
  rvvgemm_layout layout{};
  const bool valid = rvvgemm_named_layout("default", &shape, &layout) == RVVGEMM_OK;
  return valid ? std::optional(shape) : std::nullopt;
}

rvvgemm_source source_of(const ggml_tensor& tensor, const void* data) {
  if (ggml_is_quantized(tensor.type)) {
    return {data, RVVGEMM_TYPE_BLOCKS, static_cast<std::int64_t>(tensor.nb[1]), nullptr, nullptr};
  }
  const rvvgemm_type half = tensor.type == GGML_TYPE_F16 ? RVVGEMM_TYPE_FP16 : RVVGEMM_TYPE_BF16;
  return {data, tensor.type == GGML_TYPE_F32 ? RVVGEMM_TYPE_FP32 : half, tensor.ne[0], nullptr,
          nullptr};
}

}  // namespace rvvgemm::llama
