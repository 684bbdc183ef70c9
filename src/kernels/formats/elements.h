// The types of the elements of a matrix.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rvvgemm.h"

namespace rvvgemm {

struct TypeInfo {
  const char* name;
  std::size_t bytes;  // a 4-bit type: of a pair
};

// Indexed by rvvgemm_type.
inline constexpr std::array kTypes{TypeInfo{"fp32", 4},   TypeInfo{"bf16", 2}, TypeInfo{"fp16", 2},
                                   TypeInfo{"int8", 1},   TypeInfo{"int4", 1}, TypeInfo{"uint8", 1},
                                   TypeInfo{"blocks", 1}, TypeInfo{"uint4", 1}};

template <class List>
constexpr bool indexes(std::int32_t value, const List& list) {
  return value >= 0 && static_cast<std::size_t>(value) < list.size();
}

constexpr const TypeInfo& type_info(rvvgemm_type type) {
  return kTypes[static_cast<std::size_t>(type)];
}

// A set of types, with a bit for each.
struct Types {
  unsigned bits = 0;

  [[nodiscard]] constexpr bool has(rvvgemm_type type) const {
    return indexes(type, kTypes) && (bits >> type & 1U) != 0;
  }
  [[nodiscard]] constexpr Types with(rvvgemm_type type) const { return {bits | 1U << type}; }
};

inline constexpr Types kAnyType{~0U};
inline constexpr Types kFloatTypes =
    Types().with(RVVGEMM_TYPE_FP32).with(RVVGEMM_TYPE_BF16).with(RVVGEMM_TYPE_FP16);

// Element `index` of an array of `type`, from the type's definition and with no kernel's code.
// BLOCKS has no elements.
double element_value(const void* data, rvvgemm_type type, std::size_t index);

// The reverse for a float type, INT8 or INT4, rounded to nearest even. `value` is finite, and
// within an integer type's range. An INT4 element must be zero before.
void store_element(void* data, rvvgemm_type type, std::size_t index, float value);

}  // namespace rvvgemm
