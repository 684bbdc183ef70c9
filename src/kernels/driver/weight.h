// Makes packed weights, and checks their descriptors.
#pragma once

#include "cpu/target.h"
#include "formats/format.h"

namespace rvvgemm {

// Of a checked shape and layout. With null pointers it serves for planning alone.
Weight make_weight(const Shape& shape, const Layout& layout, const void* data = nullptr,
                   const float* scales = nullptr, const std::int32_t* permutation = nullptr);

Status pack(const Target& target, const Shape& shape, const Layout& layout, const Source& source,
            void* buffer, std::size_t bytes, Weight& weight);

Status unpack(const Weight& weight, std::int64_t first, std::int64_t count, void* data,
              std::int64_t stride);

// Reading all scales of a W4A8 weight is a sixteenth to a quarter of the traffic of a decode call.
enum class Scales : std::uint8_t { unchecked, checked_when_packed };

Status describe(const Target& target, const Shape& shape, const Layout& layout, const void* data,
                std::size_t data_bytes, const float* scales, const std::int32_t* permutation,
                Scales state, Weight& weight);

// Whether it is still as make_weight left it.
bool is_sealed(const Weight& weight);

inline ScaleFloors floors_for(const Weight& weight) {
  if (weight.sglang_floors == 0) {
    return {};
  }
  return weight.shape.group_size == 0 ? kSglangRowFloors : kSglangGroupFloors;
}

// Whether the scales inside `count` blocks are finite. They are a source row, or a packed one.
bool has_finite_blocks(const Target& target, const WeightFormat& format, const std::byte* first,
                       std::size_t count, bool packed);

// A format with scales needs `count` finite ones, and a permutation must be one of 0 to K - 1.
Status check_quantization(const Target& target, const Shape& shape, const float* scales,
                          std::size_t count, const std::int32_t* permutation);

Status quantize_weight(const Shape& shape, const rvvgemm_source& floats, void* data,
                       std::int64_t stride, float* scales);

}  // namespace rvvgemm
