// Where a packed weight's bytes lie.
//
// Channel n is lane n % block_n of panel n / block_n. A panel is one run of memory, and so is any
// range of k in it. Lanes beyond N are zero.
//
//   panel 0                                      panel 1
//   | k=0: n0 n1 .. n31 | k=1: n0 n1 .. n31 | .. | k=0: n32 .. n63 | ..
//     a packed row
//
// Each lane of a packed row is one block of the weight's format, which may hold several values of
// k. A packed row of GGUF's blocks is in planes (blocks.h). FORMAT_SGLANG may add bytes that our
// kernels never read; the format's file says which.
//
// FORMAT_TRANSPOSED is [K,N]: panels lie side by side, and the last has no padding.
//
// rvvgemm_pack puts the scales, [panels, groups, block_n], and then the permutation after the
// panels, each at a multiple of 64 bytes.
#pragma once

#include "formats/format.h"

namespace rvvgemm {

inline constexpr int kMaxBlockN = 1024;

// Indexed by rvvgemm_format.
inline constexpr std::array kLayoutFormatNames{"panels", "sglang", "transposed"};

struct Geometry {
  std::size_t panels;
  std::size_t groups;
  std::size_t rows;          // packed rows in a panel
  std::size_t group_header;  // bytes before the rows of each WeightFormat::group_k
  std::size_t row_stride;
  std::size_t group_stride;
  std::size_t panel_stride;
  std::size_t data_bytes;
  std::size_t scales;  // with those of the lanes beyond N
  std::size_t scales_offset;
  std::size_t permutation_offset;
  std::size_t total_bytes;
};

Status check_shape(const Shape& shape);
Status check_layout(const Shape& shape, const Layout& layout);  // the shape too

// These take a checked shape and layout.
std::size_t group_header_of(const WeightFormat& format, const Layout& layout);
Geometry geometry_of(const Shape& shape, const Layout& layout);

inline bool aligned(const void* pointer, std::size_t bytes) {
  return (reinterpret_cast<std::uintptr_t>(pointer) & (bytes - 1)) == 0;
}

}  // namespace rvvgemm
