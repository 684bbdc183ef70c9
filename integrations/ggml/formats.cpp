#include "ggml/formats.h"

#include <ggml-backend.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "adapter/setting.h"

namespace rvvgemm::ggml {
namespace {

struct Format {
  ggml_type type;
  rvvgemm_dtype dtype;
  rvvgemm_type stored;

  // Whether neither prefill nor decode loses to ggml's own code. docs/engines.md has the figures.
  bool wins_on_rvv;
  bool wins_on_avx2;
};

constexpr std::array kFormats{
    Format{GGML_TYPE_Q4_0, RVVGEMM_Q4_0, RVVGEMM_TYPE_BLOCKS, true, true},
    Format{GGML_TYPE_Q8_0, RVVGEMM_Q8_0, RVVGEMM_TYPE_BLOCKS, true, true},
    Format{GGML_TYPE_Q5_0, RVVGEMM_Q5_0, RVVGEMM_TYPE_BLOCKS, true, true},
    Format{GGML_TYPE_Q4_K, RVVGEMM_Q4_K, RVVGEMM_TYPE_BLOCKS, true, false},
    Format{GGML_TYPE_Q6_K, RVVGEMM_Q6_K, RVVGEMM_TYPE_BLOCKS, true, false},
    Format{GGML_TYPE_F16, RVVGEMM_FP16, RVVGEMM_TYPE_FP16, true, false},
    Format{GGML_TYPE_BF16, RVVGEMM_BF16, RVVGEMM_TYPE_BF16, true, false},
    Format{GGML_TYPE_F32, RVVGEMM_FP32, RVVGEMM_TYPE_FP32, true, false},
};

// Our portable kernels have neither AVX-512 nor VNNI, and were not compared with ggml's that do.
bool ggml_goes_beyond_avx2() {
  ggml_backend_reg* const cpu = ggml_backend_reg_by_name("CPU");
  const auto features = reinterpret_cast<ggml_backend_get_features_t>(
      ggml_backend_reg_get_proc_address(cpu, "ggml_backend_get_features"));
  for (const ggml_backend_feature* one = features(cpu); one->name != nullptr; ++one) {
    if (const std::string_view name = one->name; name == "AVX512" || name == "AVX_VNNI") {
      return true;
    }
  }
  return false;
}

bool is_worth_taking(const Format& format) {
  const char* const take = adapter::setting("RVVGEMM_TAKE");
  const std::string_view backend = rvvgemm_backend_name();
  return (take != nullptr && std::string_view(take) == "all") ||
         (backend == "rvv" && format.wins_on_rvv) ||
         (backend == "portable (AVX2)" && format.wins_on_avx2 && !ggml_goes_beyond_avx2());
}

// Null if it is left to ggml.
const Format* find_taken(ggml_type type) {
  static const std::vector<Format> taken = [] {
    std::vector<Format> formats;
    std::ranges::copy_if(kFormats, std::back_inserter(formats), is_worth_taking);
    return formats;
  }();
  const auto found = std::ranges::find(taken, type, &Format::type);
  return found == taken.end() ? nullptr : &*found;
}

}  // namespace

std::optional<rvvgemm_shape> shape_of(const ggml_tensor& tensor) {
  const Format* const format = find_taken(tensor.type);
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
  const rvvgemm_type stored = find_taken(tensor.type)->stored;
  const std::int64_t stride =
      stored == RVVGEMM_TYPE_BLOCKS ? static_cast<std::int64_t>(tensor.nb[1]) : tensor.ne[0];
  return {data, stored, stride, nullptr, nullptr};
}

std::string formats_taken() {
  std::string taken;
  std::string left;
  for (const Format& format : kFormats) {
    (find_taken(format.type) != nullptr ? taken : left) +=
        std::string(" ") + rvvgemm_dtype_name(format.dtype);
  }
  return "takes" + (taken.empty() ? " nothing" : taken) +
         (left.empty() ? ""
                       : "; leaves" + left +
                             " to ggml, which may be faster here (RVVGEMM_TAKE=all takes them)");
}

}  // namespace rvvgemm::ggml
