// Which of ggml's weights the back end can multiply, and which of those it takes.
#pragma once

#include <ggml.h>
#include <rvvgemm.h>

#include <optional>
#include <string>

namespace rvvgemm::ggml {

// Nothing unless `tensor` is a whole matrix, in a format that the back end takes on this machine.
std::optional<rvvgemm_shape> shape_of(const ggml_tensor& tensor);

// The rows of such a tensor, as they lie at `data`.
rvvgemm_source source_of(const ggml_tensor& tensor, const void* data);

// A sentence that lists the formats taken and those left to ggml.
std::string formats_taken();

}  // namespace rvvgemm::ggml
