// Gives back the source of a packed weight, for an engine that has kept no other copy.
#include "driver/weight.h"

namespace rvvgemm {

Status unpack(const Weight& weight, std::int64_t first, std::int64_t count, void* data,
              std::int64_t stride) {
  if (!is_sealed(weight)) {
    return RVVGEMM_ERROR_WEIGHT;
  }
  const WeightFormat& format = format_of(weight.shape.dtype);
  if (format.has_scales) {
    return RVVGEMM_ERROR_DTYPE;
  }
  if (first < 0 || count < 0 || count > weight.shape.n - first) {
    return RVVGEMM_ERROR_SIZE;
  }
  if (stride < format.row_elements(weight.shape.k) || stride > kMaxSize) {
    return RVVGEMM_ERROR_STRIDE;
  }
  const auto block_n = static_cast<std::size_t>(weight.layout.block_n);
  for (std::size_t row = 0; row < static_cast<std::size_t>(count); ++row) {
    const std::size_t n = static_cast<std::size_t>(first) + row;
    const auto* in = static_cast<const std::uint8_t*>(weight.data) +
                     n / block_n * weight.panel_stride + n % block_n * format.lane_bytes();
    auto* out = static_cast<std::uint8_t*>(data) +
                row * static_cast<std::size_t>(stride) * type_info(format.stored).bytes;
    for (std::size_t block = 0; block < format.blocks(weight.shape.k); ++block) {
      for (std::size_t byte = 0; byte < format.block_bytes; ++byte) {
        const std::uint8_t* const packed = in + block * weight.row_stride;
        *out++ = format.in_planes() ? packed[format.planes[byte] * block_n] ^ format.flips[byte]
                                    : packed[byte];
      }
    }
  }
  return RVVGEMM_OK;
}

}  // namespace rvvgemm
