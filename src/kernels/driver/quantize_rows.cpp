// Quantises activations outside a call.
#include "cpu/float_mode.h"
#include "driver/backends.h"
#include "driver/linear.h"
#include "formats/geometry.h"

namespace rvvgemm {

Status quantize_rows(std::int64_t m, std::int64_t k, const void* x, rvvgemm_type x_type,
                     std::int64_t x_stride, const ScaleFloors& floors, std::uint8_t* quantized,
                     float* scales) {
  if (m < 0 || m > kMaxSize || k < 1 || k > kMaxSize) {
    return RVVGEMM_ERROR_SIZE;
  }
  if (m > 0 && (x == nullptr || quantized == nullptr || scales == nullptr)) {
    return RVVGEMM_ERROR_NULL;
  }
  if (!kFloatTypes.has(x_type)) {
    return RVVGEMM_ERROR_DTYPE;
  }
  if (x_stride < k || x_stride > kMaxSize) {
    return RVVGEMM_ERROR_STRIDE;
  }
  const auto element = static_cast<std::int64_t>(type_info(x_type).bytes);
  if (!aligned(x, type_info(x_type).bytes) || !aligned(scales, sizeof(float))) {
    return RVVGEMM_ERROR_ALIGNMENT;
  }
  const DefaultFloatMode mode;
  const Target target = this_target();
  const PrepareFn prepare =
      backend(target).routines->prepare(target.features, x_type, Operand::u8, true);
  for (std::int64_t row = 0; row < m; ++row) {
    prepare({.x = static_cast<const std::byte*>(x) + row * x_stride * element,
             .permutation = nullptr,
             .k = static_cast<std::size_t>(k),
             .out = reinterpret_cast<std::byte*>(quantized + row * k),
             .cell_bytes = 1,
             .cell_stride = 1,
             .kb = static_cast<std::size_t>(k),
             .kb_stride = 0,
             .group_size = 0,
             .scales = scales + row,
             .floors = floors});
  }
  return RVVGEMM_OK;
}

}  // namespace rvvgemm
