#include "formats/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace rvvgemm {
namespace {

template <class T>
T raw_element(const void* data, std::size_t index) {
  T value{};
  std::memcpy(&value, static_cast<const std::byte*>(data) + index * sizeof value, sizeof value);
  return value;
}

double half_value(std::uint16_t bits) {
  const unsigned exponent = bits >> 10 & 31U;
  const unsigned fraction = bits & 1023U;
  double size = fraction * 0x1p-24;
  if (exponent == 31) {
    size = fraction == 0 ? INFINITY : NAN;
  } else if (exponent != 0) {
    size = (1024 + fraction) * 0x1p-25 * (1U << exponent);
  }
  return (bits & 0x8000U) != 0 ? -size : size;
}

// A fraction that rounds up to 2048 carries into the exponent, and from the last one to infinity.
std::uint32_t half_bits(float value) {
  const float size = std::min(std::abs(value), 0x1p16F);
  const int exponent = std::ilogb(std::max(size, 0x1p-14F));
  const long bits = ((exponent + 14) << 10) + std::lrint(std::ldexp(size, 10 - exponent));
  return static_cast<std::uint32_t>(bits) | (std::signbit(value) ? 0x8000U : 0U);
}

}  // namespace

double element_value(const void* data, rvvgemm_type type, std::size_t index) {
  switch (type) {
    case RVVGEMM_TYPE_FP32:
      return raw_element<float>(data, index);
    case RVVGEMM_TYPE_BF16:
      return std::bit_cast<float>(std::uint32_t{raw_element<std::uint16_t>(data, index)} << 16);
    case RVVGEMM_TYPE_FP16:
      return half_value(raw_element<std::uint16_t>(data, index));
    case RVVGEMM_TYPE_INT8:
      return raw_element<std::int8_t>(data, index);
    case RVVGEMM_TYPE_UINT8:
      return raw_element<std::uint8_t>(data, index) - 128;
    default:
      const int nibble = raw_element<std::uint8_t>(data, index / 2) >> (index % 2 * 4) & 15;
      return nibble < 8 || type == RVVGEMM_TYPE_UINT4 ? nibble : nibble - 16;
  }
}

void store_element(void* data, rvvgemm_type type, std::size_t index, float value) {
  auto bits = std::bit_cast<std::uint32_t>(value);
  if (type == RVVGEMM_TYPE_BF16) {
    bits = (bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
  } else if (type == RVVGEMM_TYPE_FP16) {
    bits = half_bits(value);
  } else if (type != RVVGEMM_TYPE_FP32) {
    bits = static_cast<std::uint32_t>(std::lrint(value));
  }
  if (type == RVVGEMM_TYPE_INT4) {
    bits = raw_element<std::uint8_t>(data, index / 2) | (bits & 15U) << (index % 2 * 4);
    index /= 2;
  }
  const std::size_t bytes = type_info(type).bytes;
  std::memcpy(static_cast<std::byte*>(data) + index * bytes, &bits, bytes);
}

}  // namespace rvvgemm
