// Which of ggml's weights the library can multiply.
#pragma once

#include <ggml.h>
#include <rvvgemm.h>

#include <array>
#include <optional>

namespace rvvgemm::llama {

struct Format {
  ggml_type type;
  rvvgemm_dtype dtype;
  rvvgemm_type stored;

  // Whether neither prefill nor decode loses to ggml's own code. docs/engines.md has the figures.
  bool wins_on_rvv;
  bool wins_on_avx2;
};

inline constexpr std::array kFormats{
    Format{GGML_TYPE_Q4_0, RVVGEMM_Q4_0, RVVGEMM_TYPE_BLOCKS, true, true},
    Format{GGML_TYPE_Q8_0, RVVGEMM_Q8_0, RVVGEMM_TYPE_BLOCKS, true, true},
    Format{GGML_TYPE_Q5_0, RVVGEMM_Q5_0, RVVGEMM_TYPE_BLOCKS, true, true},
    Format{GGML_TYPE_Q4_K, RVVGEMM_Q4_K, RVVGEMM_TYPE_BLOCKS, true, false},
    Format{GGML_TYPE_Q6_K, RVVGEMM_Q6_K, RVVGEMM_TYPE_BLOCKS, true, false},
    Format{GGML_TYPE_F16, RVVGEMM_FP16, RVVGEMM_TYPE_FP16, true, false},
    Format{GGML_TYPE_BF16, RVVGEMM_BF16, RVVGEMM_TYPE_BF16, true, false},
    Format{GGML_TYPE_F32, RVVGEMM_FP32, RVVGEMM_TYPE_FP32, true, false},
};

// Null if we have no kernel for it.
const Format* format_of(ggml_type type);

// Nothing unless `tensor` is a whole matrix in one of those formats.
std::optional<rvvgemm_shape> shape_of(const ggml_tensor& tensor);

// The rows of such a tensor, as they lie at `data`.
rvvgemm_source source_of(const ggml_tensor& tensor, const void* data);

}  // namespace rvvgemm::llama
