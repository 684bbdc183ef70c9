#include "layout.h"

#include <algorithm>

#include "rounding.h"

namespace rvvgemm {

Status check_shape(const Shape& shape) {
  if (!indexes(shape.dtype, kDtypes)) {
    return RVVGEMM_ERROR_DTYPE;
  }
  const std::int64_t max_k = shape.dtype == RVVGEMM_W8A8 ? kMaxW8a8K : kMaxSize;
  if (shape.n < 1 || shape.n > kMaxSize || shape.k < 1 || shape.k > max_k) {
    return RVVGEMM_ERROR_SIZE;
  }
  const bool known_group = dtype_info(shape.dtype).grouped
                               ? std::ranges::count(kGroupSizes, shape.group_size) == 1
                               : shape.group_size == 0;
  return known_group ? RVVGEMM_OK : RVVGEMM_ERROR_GROUP_SIZE;
}

Status check_layout(const Shape& shape, const Layout& layout) {
  if (const Status status = check_shape(shape); status != RVVGEMM_OK) {
    return status;
  }
  if (layout.block_n < 8 || layout.block_n > kMaxBlockN || layout.block_n % 8 != 0) {
    return RVVGEMM_ERROR_BLOCK_N;
  }
  const bool known_format =
      layout.format == RVVGEMM_FORMAT_PANELS || layout.format == RVVGEMM_FORMAT_SGLANG ||
      (layout.format == RVVGEMM_FORMAT_TRANSPOSED && shape.dtype == RVVGEMM_FP32);
  return known_format ? RVVGEMM_OK : RVVGEMM_ERROR_FORMAT;
}

Geometry geometry_of(const Shape& shape, const Layout& layout) {
  const DtypeInfo& dtype = dtype_info(shape.dtype);
  const std::size_t element = type_info(dtype.stored).bytes;
  const auto n = static_cast<std::size_t>(shape.n);
  const auto k = static_cast<std::size_t>(shape.k);
  const auto block_n = static_cast<std::size_t>(layout.block_n);
  const auto group_size = static_cast<std::size_t>(shape.group_size);
  const bool sglang = layout.format == RVVGEMM_FORMAT_SGLANG;

  Geometry geometry{};
  geometry.panels = ceil_div(n, block_n);
  geometry.groups = dtype.grouped ? ceil_div(k, group_size) : 1;
  geometry.rows = ceil_div(k, dtype.k_per_row);
  geometry.group_header = sglang && dtype.grouped ? 1 : 0;
  if (layout.format == RVVGEMM_FORMAT_TRANSPOSED) {
    geometry.row_stride = n * element;
    geometry.panel_stride = block_n * element;
    geometry.data_bytes = k * geometry.row_stride;
  } else {
    const std::size_t tail = sglang && shape.dtype == RVVGEMM_W8A8 ? block_n * 4 : 0;
    geometry.row_stride = block_n * element;
    geometry.group_stride = geometry.group_header + group_size / 2 * geometry.row_stride;
    geometry.panel_stride =
        geometry.rows * geometry.row_stride + geometry.groups * geometry.group_header + tail;
    geometry.data_bytes = geometry.panels * geometry.panel_stride;
  }

  geometry.total_bytes = geometry.data_bytes;
  if (dtype.quantized) {
    geometry.scales_offset = round_up(geometry.total_bytes, kCacheLine);
    geometry.total_bytes = geometry.scales_offset + geometry.panels * geometry.groups * block_n * 4;
  }
  if (dtype.grouped) {
    geometry.permutation_offset = round_up(geometry.total_bytes, kCacheLine);
    geometry.total_bytes = geometry.permutation_offset + k * 4;
  }
  return geometry;
}

}  // namespace rvvgemm
