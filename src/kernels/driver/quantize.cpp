// Turns float weights into a source of another format, by that format's own rule.
#include <cstring>

#include "cpu/float_mode.h"
#include "driver/weight.h"
#include "formats/geometry.h"
#include "formats/quantizing.h"

namespace rvvgemm {
namespace {

Status check_operands(const Shape& shape, const rvvgemm_source& floats, const void* data,
                      std::int64_t stride, const float* scales) {
  const WeightFormat& format = format_of(shape.dtype);
  if (format.quantize_row == nullptr || !kFloatTypes.has(floats.type)) {
    return RVVGEMM_ERROR_QUANTIZER;
  }
  if (floats.data == nullptr || (format.has_scales && scales == nullptr)) {
    return RVVGEMM_ERROR_NULL;
  }
  if (floats.stride < shape.k || stride < format.row_elements(shape.k) ||
      std::max(floats.stride, stride) > kMaxSize) {
    return RVVGEMM_ERROR_STRIDE;
  }
  return aligned(scales, sizeof(float)) && aligned(data, type_info(format.stored).bytes)
             ? RVVGEMM_OK
             : RVVGEMM_ERROR_ALIGNMENT;
}

}  // namespace

Status quantize_weight(const Shape& shape, const rvvgemm_source& floats, void* data,
                       std::int64_t stride, float* scales) {
  if (const Status status = check_shape(shape); status != RVVGEMM_OK) {
    return status;
  }
  if (const Status status = check_operands(shape, floats, data, stride, scales);
      status != RVVGEMM_OK) {
    return status;
  }
  const DefaultFloatMode mode;
  const WeightFormat& format = format_of(shape.dtype);
  const auto channels = static_cast<std::size_t>(shape.n);
  const auto row = [&](std::size_t n) {
    return RowJob{shape,
                  static_cast<const std::byte*>(floats.data) +
                      n * static_cast<std::size_t>(floats.stride) * type_info(floats.type).bytes,
                  floats.type,
                  static_cast<std::byte*>(data) +
                      n * static_cast<std::size_t>(stride) * type_info(format.stored).bytes,
                  format.has_scales ? scales + n * groups_of(shape) : nullptr};
  };
  for (std::size_t n = 0; n < channels; ++n) {
    const RowJob job = row(n);
    for (std::size_t k = 0; k < job.k(); ++k) {
      if (!std::isfinite(job.weight(k))) {
        return RVVGEMM_ERROR_NOT_FINITE;
      }
    }
  }
  for (std::size_t n = 0; n < channels; ++n) {
    std::memset(row(n).out, 0, format.blocks(shape.k) * format.block_bytes);
    format.quantize_row(row(n));
  }
  return RVVGEMM_OK;
}

}  // namespace rvvgemm
