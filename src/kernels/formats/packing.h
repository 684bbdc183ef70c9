// What a format is given to pack a panel with, and the parts that formats have in common.
#pragma once

#include "formats/geometry.h"

namespace rvvgemm {

// out[column][row] = in[row][column]. Strides are in bytes.
struct TransposeArgs {
  const std::byte* in;
  std::size_t in_stride;
  std::size_t rows;
  std::size_t columns;
  std::byte* out;
  std::size_t out_stride;

  // For bytes, by column of `in`: the bits to invert and, only with those, its row of `out`.
  const std::uint8_t* flips = nullptr;
  const std::uint8_t* places = nullptr;
};

using TransposeFn = void (*)(const TransposeArgs&);

// A back end's.
struct PackRoutines {
  TransposeFn (*transpose)(std::size_t element_bytes);  // 1, 2, 4 or 8
  TransposeFn (*transpose_to_fp32)(rvvgemm_type from);  // BF16 or FP16
  bool (*all_finite)(const float* values, std::size_t count);
  // FP16 values by their upper bytes, which hold the exponent and lie `stride` apart.
  bool (*all_finite_halves)(const std::byte* upper, std::size_t stride, std::size_t count);
  // sums[j] = 128 * the sum of column j of an int8 panel.
  void (*compensate)(const std::int8_t* panel, std::size_t k, std::size_t columns,
                     std::int32_t* sums);
};

// The panel is already zero where it has no channel.
struct PanelJob {
  const PackRoutines& routines;
  const Shape& shape;
  const Layout& layout;
  const Geometry& geometry;
  rvvgemm_type source_type;
  const std::byte* in;    // the source row of its first channel
  std::size_t in_stride;  // in bytes
  std::size_t channels;
  std::byte* out;
  const std::uint8_t* zero_points;  // of its first channel, or null
};

// These are for a format whose blocks are single elements. The first packs `rows` from `row` on.
inline void pack_rows(const PanelJob& job, std::size_t row, std::size_t rows, std::byte* out,
                      const std::uint8_t* flips = nullptr) {
  const std::size_t bytes = type_info(job.source_type).bytes;
  const TransposeFn transpose = job.source_type == format_of(job.shape.dtype).stored
                                    ? job.routines.transpose(bytes)
                                    : job.routines.transpose_to_fp32(job.source_type);
  transpose({job.in + row * bytes, job.in_stride, job.channels,
             std::min(rows, job.geometry.rows - row), out, job.geometry.row_stride, flips});
}

// 64 packed rows stay in L1 while they are written, and take whole cache lines of each source row.
inline void pack_elements(const PanelJob& job) {
  constexpr std::size_t kRowsAtOnce = 64;
  for (std::size_t row = 0; row < job.geometry.rows; row += kRowsAtOnce) {
    pack_rows(job, row, kRowsAtOnce, job.out + row * job.geometry.row_stride);
  }
}

inline double decode_element(const Shape& /*shape*/, const Source& source, std::size_t n,
                             std::size_t k) {
  return element_value(source.data, source.type, n * static_cast<std::size_t>(source.stride) + k);
}

}  // namespace rvvgemm
