// FP32, BF16 and FP16 weights. An FP32 one also takes a 16-bit source, which packing widens.
#include "formats/packing.h"
#include "formats/quantizing.h"

namespace rvvgemm {
namespace {

// SGLang's float kernels differ only in how far they unroll a single row.
template <int RowUnroll>
SglangTiling sglang_tiling(int m) {
  return m == 1 ? SglangTiling{1, 8, RowUnroll, false}
                : SglangTiling{std::min(m, 4), 4, m < 4 ? 4 : 2, false};
}

void round_row(const RowJob& job) {
  for (std::size_t k = 0; k < job.k(); ++k) {
    store_element(job.out, format_of(job.shape.dtype).stored, k, job.weight(k));
  }
}

constexpr WeightFormat float_format(rvvgemm_dtype id, rvvgemm_type type) {
  const bool wide = type == RVVGEMM_TYPE_FP32;
  return {.name = type_info(type).name,
          .id = id,
          .stored = type,
          .source_types = wide ? kFloatTypes : Types().with(type),
          .takes_transposed = wide,
          .usual_x_type = type,
          .sglang_tiling = wide ? sglang_tiling<2> : sglang_tiling<4>,
          .pack_panel = pack_elements,
          .decode = decode_element,
          .quantize_row = round_row};
}

}  // namespace

extern constinit const WeightFormat kFp32 = float_format(RVVGEMM_FP32, RVVGEMM_TYPE_FP32);
extern constinit const WeightFormat kBf16 = float_format(RVVGEMM_BF16, RVVGEMM_TYPE_BF16);
extern constinit const WeightFormat kFp16 = float_format(RVVGEMM_FP16, RVVGEMM_TYPE_FP16);

}  // namespace rvvgemm
