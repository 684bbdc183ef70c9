// A checked problem and config, with the sizes that follow from them. Free of any ISA and of all
// operands, so a plan for a board can be made on any machine.
#pragma once

#include "driver/backends.h"

namespace rvvgemm {

inline constexpr int kMaxMb = 1024;
inline constexpr int kMaxKb = 65536;
inline constexpr int kMaxPrefetch = 1024;
inline constexpr int kMaxThreads = 1024;

using Product = rvvgemm_product;
using Products = rvvgemm_products;

inline std::span<const Product> items_of(const Products& products) {
  return {products.items, static_cast<std::size_t>(products.count)};
}

struct Plan {
  Target target;
  Shape shape;
  Layout layout;
  Schedule schedule;
  const WeightFormat* format;
  const Kernel* kernel;
  rvvgemm_type x_type;

  // The products, unless there is one and it takes every row. X is then prepared row by row, and a
  // worker picks the rows of each block that it multiplies.
  std::span<const Product> picking;

  std::size_t m;  // rows of X
  std::size_t n;
  std::size_t k;
  std::size_t mb;  // these two are the schedule's, or less for a small problem
  std::size_t kb;
  std::size_t group_k;         // see WeightFormat
  std::size_t x_scale_k;       // values of k for each entry of the activations' scales; 0 for a row
  std::size_t x_scale_floats;  // in an entry: the scale, and perhaps the sum
  std::size_t x_scales_a_row;

  // Of one row's packed activations in a K tile. For a tile on slabs, the scales of a row tile are
  // its head: they lie just before its cells, and so in the same stream. Others have them apart.
  std::size_t x_head_bytes;
  std::size_t x_row_bytes;

  bool twin;            // a tile spans two panels, which then count as one
  std::size_t panel_n;  // channels in a panel
  std::size_t strip_n;  // channels in a tile
  std::size_t panels;
  std::size_t row_blocks;   // of all products
  std::size_t run_k;        // the range of K in which a tile's rows are prepared; a multiple of kb
  std::size_t span_k;       // the range of K whose activations stay in L2; a multiple of kb
  std::size_t band_panels;  // panels that take their turn at one span before the next span

  // The workspace, from its first cache line: packed activations, their scales, the line through
  // which workers share work, each worker's picked rows, then for each worker the partial sums of a
  // band and a staged block. Until it multiplies, a worker gathers activations in its part.
  std::size_t x_bytes;  // of one packed activation; 0 if they are read in place
  std::size_t x_scales_offset;
  std::size_t sharing_offset;
  std::size_t picked_offset;
  std::size_t picked_bytes;  // of one worker: activations, then their scales
  std::size_t picked_scales_offset;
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
  [[nodiscard]] bool picks_rows() const { return !picking.empty(); }
  [[nodiscard]] bool shares_work() const {
    return workers() > 1 &&
           (kernel->has_variant() || picks_rows() || !target.chip.has_equal_speeds());
  }
  [[nodiscard]] std::size_t workers() const { return static_cast<std::size_t>(schedule.threads); }

  // These two are for a worker on that class of cores. A pace has no unit.
  [[nodiscard]] bool runs_variant(std::size_t core_class) const {
    return kernel->has_variant() && target.class_has(core_class, kernel->variant.unit);
  }
  [[nodiscard]] std::size_t pace(std::size_t core_class) const {
    return target.chip.classes[core_class].speed *
           (runs_variant(core_class) ? kernel->variant.lead : 1);
  }
};

Status check_batch(const Shape& shape, std::int64_t m, rvvgemm_type x_type);

// Every K tile of this kernel is a multiple of this.
int kb_unit(const Kernel& kernel, const Shape& shape);

// For a checked shape and layout.
Status make_plan(const Target& target, const Shape& shape, const Layout& layout, std::int64_t m,
                 rvvgemm_type x_type, const Schedule& schedule, Plan& plan,
                 std::span<const Product> picking = {});

// Whether a 1x8v tile of this loop reads two panels of this layout at once.
bool spans_two_panels(const Target& target, const Layout& layout, const Loop& loop);

// Whether this loop has a tile for one row that is wider than a panel.
bool is_narrow(const Target& target, std::size_t panel_n, const Loop& loop);

std::array<char, RVVGEMM_NAME_BYTES> kernel_name(const Plan& plan);

}  // namespace rvvgemm
