#include "driver/weight.h"

#include <bitset>
#include <initializer_list>
#include <span>

#include "driver/backends.h"

namespace rvvgemm {
namespace {

// Guards against accidents, not forgery.
std::uint64_t seal_of(const Weight& weight) {
  std::uint64_t seal = 0x7276'7667'656d'6d21;
  const auto mix = [&seal](auto... fields) {
    ((seal = (seal ^ static_cast<std::uint64_t>(fields)) * 0x9e37'79b9'7f4a'7c15), ...);
  };
  const auto address = [](const void* pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
  };
  mix(weight.shape.dtype, weight.shape.group_size, weight.shape.n, weight.shape.k,
      weight.layout.block_n, weight.layout.format, weight.data_bytes, weight.panel_stride,
      weight.group_stride, weight.row_stride, address(weight.data), address(weight.scales),
      address(weight.permutation));
  return seal;
}

// Marks one window of values at a time, so that the stack suffices for any length.
bool is_permutation(std::span<const std::int32_t> values) {
  constexpr std::size_t kWindow = std::size_t{1} << 17;
  for (std::size_t first = 0; first < values.size(); first += kWindow) {
    std::bitset<kWindow> seen;
    for (const std::int32_t value : values) {
      if (!indexes(value, values)) {
        return false;
      }
      const std::size_t bit = static_cast<std::size_t>(value) - first;
      if (bit < kWindow) {
        if (seen[bit]) {
          return false;
        }
        seen[bit] = true;
      }
    }
  }
  return true;
}

}  // namespace

Weight make_weight(const Shape& shape, const Layout& layout, const void* data, const float* scales,
                   const std::int32_t* permutation) {
  const Geometry geometry = geometry_of(shape, layout);
  Weight weight{.shape = shape,
                .layout = layout,
                .data = data,
                .data_bytes = geometry.data_bytes,
                .panel_stride = geometry.panel_stride,
                .group_stride = geometry.group_stride,
                .row_stride = geometry.row_stride,
                .scales = scales,
                .permutation = permutation,
                .seal = 0,
                .sglang_floors = 0};
  weight.seal = seal_of(weight);
  return weight;
}

bool is_sealed(const Weight& weight) { return weight.seal == seal_of(weight); }

bool has_finite_blocks(const Target& target, const WeightFormat& format, const std::byte* first,
                       std::size_t count, bool packed) {
  return std::ranges::all_of(format.factors, [&](const Factor& factor) {
    const std::size_t upper = factor.byte + 1;
    return factor.type != Factor::Type::fp16 ||
           backend(target).routines->packing.all_finite_halves(
               first + (packed ? format.planes[upper] * count : upper),
               packed ? 1 : format.block_bytes, count);
  });
}

Status check_quantization(const Target& target, const Shape& shape, const float* scales,
                          std::size_t count, const std::int32_t* permutation) {
  const WeightFormat& format = format_of(shape.dtype);
  if (!aligned(scales, 4) || !aligned(permutation, 4)) {
    return RVVGEMM_ERROR_ALIGNMENT;
  }
  if (format.has_scales != (scales != nullptr) ||
      (format.has_scales && !backend(target).routines->packing.all_finite(scales, count))) {
    return RVVGEMM_ERROR_SCALE;
  }
  if (permutation != nullptr &&
      (!format.takes_permutation ||
       !is_permutation({permutation, static_cast<std::size_t>(shape.k)}))) {
    return RVVGEMM_ERROR_PERMUTATION;
  }
  return RVVGEMM_OK;
}

Status describe(const Target& target, const Shape& shape, const Layout& layout, const void* data,
                std::size_t data_bytes, const float* scales, const std::int32_t* permutation,
                Scales state, Weight& weight) {
  if (const Status status = check_layout(shape, layout); status != RVVGEMM_OK) {
    return status;
  }
  const WeightFormat& format = format_of(shape.dtype);
  const Geometry geometry = geometry_of(shape, layout);
  if (data_bytes != geometry.data_bytes) {
    return RVVGEMM_ERROR_BUFFER;
  }
  if (!aligned(data, type_info(format.stored).bytes)) {
    return RVVGEMM_ERROR_ALIGNMENT;
  }
  const auto block_n = static_cast<std::size_t>(layout.block_n);
  for (std::size_t at = 0; at < data_bytes && format.in_planes(); at += geometry.row_stride) {
    if (!has_finite_blocks(target, format, static_cast<const std::byte*>(data) + at, block_n,
                           true)) {
      return RVVGEMM_ERROR_SCALE;
    }
  }
  const auto count = shape.group_size != 0 ? geometry.scales : static_cast<std::size_t>(shape.n);
  const Status status = check_quantization(target, shape, scales,
                                           state == Scales::unchecked ? count : 0, permutation);
  if (status == RVVGEMM_OK) {
    weight = make_weight(shape, layout, data, scales, permutation);
  }
  return status;
}

}  // namespace rvvgemm
