// Which of ggml's weights the library can multiply.
#pragma once

#include <ggml.h>
#include <rvvgemm.h>

#include <map>
#include <optional>

namespace rvvgemm::llama {

// Each of ggml's types that the library has a dtype of the same name for.
const std::map<ggml_type, rvvgemm_dtype>& dtypes();

// Nothing unless `tensor` is a whole matrix in one of those formats.
std::optional<rvvgemm_shape> shape_of(const ggml_tensor& tensor);

// The rows of such a tensor, as they lie at `data`.
rvvgemm_source source_of(const ggml_tensor& tensor, const void* data);

}  // namespace rvvgemm::llama
