// int8 weights with a scale for each channel. In SGLang's layout, a panel ends in an int32 for each
// channel: 128 times the sum of its weights, which our kernels never read.
#include "formats/packing.h"
#include "formats/quantizing.h"

namespace rvvgemm {
namespace {

SglangTiling sglang_tiling(int m) { return {std::min(m, 4), m == 1 ? 8 : 4, m == 1 ? 4 : 2, true}; }

void pack_panel(const PanelJob& job) {
  pack_elements(job);
  if (job.layout.format == RVVGEMM_FORMAT_SGLANG) {
    job.routines.compensate(
        reinterpret_cast<const std::int8_t*>(job.out), job.geometry.rows, job.geometry.row_stride,
        reinterpret_cast<std::int32_t*>(job.out + job.geometry.rows * job.geometry.row_stride));
  }
}

double decode(const Shape& shape, const Source& source, std::size_t n, std::size_t k) {
  return source.scales[n] * decode_element(shape, source, n, k);
}

}  // namespace

extern constinit const WeightFormat kW8a8{.name = "w8a8",
                                          .id = RVVGEMM_W8A8,
                                          .stored = RVVGEMM_TYPE_INT8,
                                          .has_scales = true,
                                          .max_k = 131071,  // 128 * 128 * K fits an int32
                                          .x_types = kFloatTypes.with(RVVGEMM_TYPE_UINT8),
                                          .quantizes_x = true,
                                          .sglang_tail = sizeof(std::int32_t),
                                          .sglang_tiling = sglang_tiling,
                                          .pack_panel = pack_panel,
                                          .decode = decode,
                                          .quantize_row = quantize_to_nearest<127>};

}  // namespace rvvgemm
