// A checked problem and config, with the sizes that follow from them. Free of any ISA and of all
// pointers, so a plan for a board can be made on any machine.
#pragma once

#include "driver/backends.h"

namespace rvvgemm {

inline constexpr int kMaxMb = 1024;
inline constexpr int kMaxKb = 65536;
inline constexpr int kMaxPrefetch = 1024;
inline constexpr int kMaxThreads = 1024;

struct Plan {
  Target target;
  Shape shape;
  Layout layout;
  Schedule schedule;
  const WeightFormat* format;
  const Kernel* kernel;
  rvvgemm_type x_type;

  std::size_t m;
  std::size_t n;
  std::size_t k;
  std::size_t mb;  // these two are the schedule's, or less for a small problem
  std::size_t kb;
  std::size_t group_k;         // see WeightFormat
  std::size_t x_scale_k;       // values of k for each entry of the activations' scales; 0 for a row
  std::size_t x_scale_floats;  // in an entry: the scale, and perhaps the sum
  std::size_t x_scales_a_row;

  bool twin;            // a tile spans two panels, which then count as one
  std::size_t panel_n;  // channels in a panel
  std::size_t strip_n;  // channels in a tile
  std::size_t panels;
  std::size_t row_blocks;
  std::size_t run_k;        // the range of K in which a tile's rows are prepared; a multiple of kb
  std::size_t span_k;       // the range of K whose activations stay in L2; a multiple of kb
  std::size_t band_panels;  // panels that take their turn at one span before the next span

  // The workspace, from its first cache line: packed activations, their scales, the line through
  // which workers share work, then for each worker the partial sums of a band and a staged block.
  // Until it multiplies, a worker gathers activations in its part.
  std::size_t x_bytes;  // of one packed activation; 0 if they are read in place
  std::size_t x_scales_offset;
  std::size_t sharing_offset;
  std::size_t workers_offset;
  std::size_t worker_bytes;
  std::size_t sums_stride;  // from a row's sums to the next
  std::size_t strip_sums_bytes;
  std::size_t panel_sums_bytes;
  std::size_t staged_offset;   // within a worker's part
  std::size_t gathered_bytes;  // 0 if they are written straight to their place
  std::size_t workspace_bytes;

  [[nodiscard]] bool staged() const { return kernel->staged_bytes != 0; }
  [[nodiscard]] bool stages_blocks() const { return staged() && !kernel->reads_slabs(); }
  [[nodiscard]] std::size_t units() const { return row_blocks * panels; }  // of work
  [[nodiscard]] bool shares_work() const { return kernel->uses_matrix_unit() && workers() > 1; }
  [[nodiscard]] std::size_t workers() const { return static_cast<std::size_t>(schedule.threads); }
};

Status check_batch(const Shape& shape, std::int64_t m, rvvgemm_type x_type);

// Every K tile of this kernel is a multiple of this.
int kb_unit(const Kernel& kernel, const Shape& shape);

// For a checked shape and layout.
Status make_plan(const Target& target, const Shape& shape, const Layout& layout, std::int64_t m,
                 rvvgemm_type x_type, const Schedule& schedule, Plan& plan);

// Whether a 1x8v tile of this loop reads two panels of this layout at once.
bool spans_two_panels(const Target& target, const Layout& layout, const Loop& loop);

std::array<char, RVVGEMM_NAME_BYTES> kernel_name(const Plan& plan);

}  // namespace rvvgemm
