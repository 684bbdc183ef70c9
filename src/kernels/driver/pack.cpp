// Packs a weight: its format packs each panel, and the scales and the permutation follow them.
#include <cstring>

#include "cpu/float_mode.h"
#include "driver/backends.h"
#include "driver/weight.h"

namespace rvvgemm {
namespace {

Status check_source(const Target& target, const Shape& shape, const Geometry& geometry,
                    const Source& source) {
  if (source.data == nullptr) {
    return RVVGEMM_ERROR_NULL;
  }
  const WeightFormat& format = format_of(shape.dtype);
  if (!format.source_types.has(source.type)) {
    return RVVGEMM_ERROR_DTYPE;
  }
  if (source.stride < format.row_elements(shape.k) || source.stride > kMaxSize) {
    return RVVGEMM_ERROR_STRIDE;
  }
  if (!aligned(source.data, type_info(source.type).bytes)) {
    return RVVGEMM_ERROR_ALIGNMENT;
  }
  const std::size_t groups = static_cast<std::size_t>(shape.n) * geometry.groups;
  // 16 is what GPTQ's first format gives for a stored 15.
  if (format.has_zero_points != (source.zero_points != nullptr) ||
      (format.has_zero_points && std::ranges::max(std::span(source.zero_points, groups)) > 16)) {
    return RVVGEMM_ERROR_ZERO_POINT;
  }
  for (std::int64_t n = 0; n < shape.n && format.in_planes(); ++n) {
    if (!has_finite_blocks(target, format,
                           static_cast<const std::byte*>(source.data) + n * source.stride,
                           geometry.rows, false)) {
      return RVVGEMM_ERROR_SCALE;
    }
  }
  return check_quantization(target, shape, source.scales, groups, source.permutation);
}

void pack_panels(const PackRoutines& routines, const Shape& shape, const Layout& layout,
                 const Geometry& geometry, const Source& source, std::byte* data) {
  const std::size_t in_stride =
      static_cast<std::size_t>(source.stride) * type_info(source.type).bytes;
  const auto block_n = static_cast<std::size_t>(layout.block_n);
  for (std::size_t index = 0; index < geometry.panels; ++index) {
    const std::size_t live = std::min(block_n, static_cast<std::size_t>(shape.n) - index * block_n);
    const std::byte* in = static_cast<const std::byte*>(source.data) + index * block_n * in_stride;
    std::byte* const panel = data + index * geometry.panel_stride;
    if (live < block_n && layout.format != RVVGEMM_FORMAT_TRANSPOSED) {
      std::memset(panel, 0, geometry.panel_stride);
    }
    const std::uint8_t* const zero_points =
        source.zero_points == nullptr ? nullptr
                                      : source.zero_points + index * block_n * geometry.groups;
    format_of(shape.dtype)
        .pack_panel({routines, shape, layout, geometry, source.type, in, in_stride, live, panel,
                     zero_points});
  }
}

void pack_scales(const PackRoutines& routines, const Shape& shape, const Layout& layout,
                 const Geometry& geometry, const float* in, float* out) {
  const auto n = static_cast<std::size_t>(shape.n);
  const auto block_n = static_cast<std::size_t>(layout.block_n);
  const std::size_t groups = geometry.groups;
  std::fill_n(out + (geometry.panels - 1) * groups * block_n, groups * block_n, 0.0F);
  if (groups == 1) {
    std::copy_n(in, n, out);
    return;
  }
  const TransposeFn transpose = routines.transpose(sizeof(float));
  for (std::size_t n0 = 0; n0 < n; n0 += block_n) {
    transpose({reinterpret_cast<const std::byte*>(in + n0 * groups), groups * sizeof(float),
               std::min(block_n, n - n0), groups, reinterpret_cast<std::byte*>(out + n0 * groups),
               block_n * sizeof(float)});
  }
}

}  // namespace

Status pack(const Target& target, const Shape& shape, const Layout& layout, const Source& source,
            void* buffer, std::size_t bytes, Weight& weight) {
  if (const Status status = check_layout(shape, layout); status != RVVGEMM_OK) {
    return status;
  }
  const DefaultFloatMode mode;
  const Geometry geometry = geometry_of(shape, layout);
  if (bytes < geometry.total_bytes) {
    return RVVGEMM_ERROR_BUFFER;
  }
  if (!aligned(buffer, 4)) {
    return RVVGEMM_ERROR_ALIGNMENT;
  }
  if (const Status status = check_source(target, shape, geometry, source); status != RVVGEMM_OK) {
    return status;
  }

  auto* const data = static_cast<std::byte*>(buffer);
  pack_panels(backend(target).routines->packing, shape, layout, geometry, source, data);
  float* scales = nullptr;
  if (source.scales != nullptr) {
    scales = reinterpret_cast<float*>(data + geometry.scales_offset);
    pack_scales(backend(target).routines->packing, shape, layout, geometry, source.scales, scales);
  }
  std::int32_t* permutation = nullptr;
  if (source.permutation != nullptr) {
    permutation = reinterpret_cast<std::int32_t*>(data + geometry.permutation_offset);
    std::copy_n(source.permutation, shape.k, permutation);
  }
  weight = make_weight(shape, layout, data, scales, permutation);
  return RVVGEMM_OK;
}

}  // namespace rvvgemm
