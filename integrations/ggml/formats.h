// Which of ggml's weights the library can multiply.
#pragma once

#include <ggml.h>
#include <rvvgemm.h>

#include <optional>

namespace rvvgemm::llama {

// The library's dtype of the same name, if it has one.
std::optional<rvvgemm_dtype> dtype_of(ggml_type type);

// Nothing unless `tensor` is a whole matrix of such a type, or a stack of experts. It is the shape
// of one.
std::optional<rvvgemm_shape> shape_of(const ggml_tensor& tensor);

// The rows of one such matrix, as they lie at `data`.
rvvgemm_source source_of(const ggml_tensor& tensor, const void* data);

}  // namespace rvvgemm::llama
