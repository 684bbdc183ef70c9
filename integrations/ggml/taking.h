// Which weights the back end takes, and which it leaves to ggml.
#pragma once

#include <ggml.h>

#include <string>

namespace rvvgemm::llama {

// Of the weight of `product`, which is a MUL_MAT. RVVGEMM_TAKE decides, or else the tuning's race,
// or else the table of formats.
bool takes(const ggml_tensor& product);

// A sentence that says what is taken and what is left.
std::string what_is_taken();

}  // namespace rvvgemm::llama
