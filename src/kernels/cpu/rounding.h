// Whole-number rounding for sizes and offsets.
#pragma once

#include <cstddef>

namespace rvvgemm {

inline constexpr std::size_t kCacheLine = 64;

constexpr std::size_t ceil_div(std::size_t value, std::size_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace rvvgemm
