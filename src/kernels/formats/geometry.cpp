#include "formats/geometry.h"

namespace rvvgemm {

Status check_shape(const Shape& shape) {
  const WeightFormat* const format = find_format(shape.dtype);
  if (format == nullptr) {
    return RVVGEMM_ERROR_DTYPE;
  }
  if (shape.n < 1 || shape.n > kMaxSize || shape.k < 1 || shape.k > format->max_k) {
    return RVVGEMM_ERROR_SIZE;
  }
  if (shape.k % format->k_unit() != 0) {
    return RVVGEMM_ERROR_BLOCKS;
  }
  const bool known_group = shape.group_size == format->usual_group_size() ||
                           std::ranges::count(format->group_sizes, shape.group_size) == 1;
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
      (layout.format == RVVGEMM_FORMAT_TRANSPOSED && format_of(shape.dtype).takes_transposed);
  return known_format ? RVVGEMM_OK : RVVGEMM_ERROR_FORMAT;
}

std::size_t group_header_of(const WeightFormat& format, const Layout& layout) {
  return (layout.format == RVVGEMM_FORMAT_SGLANG ? format.sglang_group_header : 0) +
         (format.has_zero_points ? static_cast<std::size_t>(layout.block_n) : 0);
}

Geometry geometry_of(const Shape& shape, const Layout& layout) {
  const WeightFormat& format = format_of(shape.dtype);
  const auto n = static_cast<std::size_t>(shape.n);
  const auto block_n = static_cast<std::size_t>(layout.block_n);
  const bool sglang = layout.format == RVVGEMM_FORMAT_SGLANG;

  Geometry geometry{};
  geometry.panels = ceil_div(n, block_n);
  geometry.groups = groups_of(shape);
  geometry.rows = format.blocks(shape.k);
  geometry.group_header = group_header_of(format, layout);
  if (layout.format == RVVGEMM_FORMAT_TRANSPOSED) {
    geometry.row_stride = n * format.block_bytes;
    geometry.panel_stride = block_n * format.block_bytes;
    geometry.data_bytes = geometry.rows * geometry.row_stride;
  } else {
    const int group_k = format.group_k(shape);
    const std::size_t headers = group_k == 0 ? 0
                                             : ceil_div(static_cast<std::size_t>(shape.k),
                                                        static_cast<std::size_t>(group_k));
    geometry.row_stride = block_n * format.block_bytes;
    geometry.group_stride = geometry.group_header + format.blocks(group_k) * geometry.row_stride;
    geometry.panel_stride = geometry.rows * geometry.row_stride + headers * geometry.group_header +
                            (sglang ? block_n * format.sglang_tail : 0);
    geometry.data_bytes = geometry.panels * geometry.panel_stride;
  }

  geometry.total_bytes = geometry.data_bytes;
  if (format.has_scales) {
    geometry.scales = geometry.panels * geometry.groups * block_n;
    geometry.scales_offset = round_up(geometry.total_bytes, kCacheLine);
    geometry.total_bytes = geometry.scales_offset + geometry.scales * sizeof(float);
  }
  if (format.takes_permutation) {
    geometry.permutation_offset = round_up(geometry.total_bytes, kCacheLine);
    geometry.total_bytes = geometry.permutation_offset + static_cast<std::size_t>(shape.k) * 4;
  }
  return geometry;
}

}  // namespace rvvgemm
