// Where a packed weight's bytes lie.
//
// Channel n is lane n % block_n of panel n / block_n. A panel is one run of memory, and so is any
// range of k in it. Lanes beyond N are zero.
//
//   panel 0                                    panel 1
//   | k0: n0 n1 .. n31 | k1: n0 n1 .. n31 | .. | k0: n32 .. n63 | ..
//     a packed row
//
// An int4 row holds two values of k: the even one in the low nibbles, the odd one in the high.
//
// FORMAT_SGLANG adds to that. For int8, a panel ends in block_n int32 of 128 * its channels' sums.
// For int4, each group opens with one byte, the number of live lanes. Our kernels read neither.
//
// FORMAT_TRANSPOSED is [K,N]: panels lie side by side, and the last has no padding.
//
// rvvgemm_pack puts the scales, [panels, groups, block_n], and then the permutation after the
// panels, each at a multiple of 64 bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "dtype.h"
#include "target.h"

namespace rvvgemm {

inline constexpr std::int64_t kMaxSize = std::int64_t{1} << 28;  // of M, N, K and a stride
inline constexpr std::int64_t kMaxW8a8K = 131071;                // 128 * 128 * K fits an int32
inline constexpr int kMaxBlockN = 1024;

struct Geometry {
  std::size_t panels;
  std::size_t groups;        // 1 unless W4A8
  std::size_t rows;          // packed rows in a panel
  std::size_t group_header;  // bytes before a group's rows
  std::size_t row_stride;
  std::size_t group_stride;
  std::size_t panel_stride;
  std::size_t data_bytes;
  std::size_t scales_offset;
  std::size_t permutation_offset;
  std::size_t total_bytes;
};

Status check_shape(const Shape& shape);
Status check_layout(const Shape& shape, const Layout& layout);  // the shape too

// Of a checked shape and layout.
Geometry geometry_of(const Shape& shape, const Layout& layout);

inline bool aligned(const void* pointer, std::size_t bytes) {
  return (reinterpret_cast<std::uintptr_t>(pointer) & (bytes - 1)) == 0;
}

}  // namespace rvvgemm
