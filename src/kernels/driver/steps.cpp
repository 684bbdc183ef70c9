#include "driver/steps.h"

#include <algorithm>
#include <bit>

#include "driver/weight.h"

namespace rvvgemm {
namespace {

// What the first K tile starts from, for every row.
alignas(kCacheLine) constexpr std::array<std::byte, kMaxVlen> kZeros{};

template <class Byte>
Byte* next_line(Byte* pointer) {
  return pointer + (-reinterpret_cast<std::uintptr_t>(pointer) & (kCacheLine - 1));
}

// From a float's exponent, since without Zbb counting the zeros is a call of 40 instructions.
std::size_t log2(int power_of_two) {
  return (std::bit_cast<std::uint32_t>(static_cast<float>(power_of_two)) >> 23) - 127;
}

std::size_t row_at(const std::int32_t* map, std::size_t index) {
  return map == nullptr ? index : static_cast<std::size_t>(map[index]);
}

// Activations that come quantised have the caller's scales, which nothing writes.
float* x_scales_of(const Plan& plan, const rvvgemm_call& call) {
  return call.x_type == RVVGEMM_TYPE_UINT8
             ? const_cast<float*>(call.x_scales)
             : reinterpret_cast<float*>(workspace_of(call) + plan.x_scales_offset);
}

}  // namespace

std::byte* workspace_of(const rvvgemm_call& call) {
  return next_line(static_cast<std::byte*>(call.workspace));
}

Routines routines_for(const Plan& plan, rvvgemm_type y_type, bool of_variant) {
  const SharedRoutines& shared = *backend(plan.target).routines;
  const Kernel& kernel = *plan.kernel;
  const Operand operand = kernel.loop.operand;
  const Features features = plan.target.features;
  const std::size_t unroll = log2(plan.schedule.unroll);
  const TileTable& table = of_variant ? *kernel.variant.tiles : *kernel.tiles;
  return {
      .prepare = operand == Operand::in_place
                     ? nullptr
                     : shared.prepare(features, plan.x_type, operand, plan.format->quantizes_x),
      .unpack = kernel.unpack,
      .tiles = plan.twin ? table.twins[unroll] : table.tiles[log2(plan.schedule.lmul) - 1][unroll],
      .finish = shared.finish(features, y_type, kernel.loop.sums == Sums::i32),
      .copy = shared.copy,
      .stage = of_variant ? kernel.variant.stage : kernel.stage,
  };
}

Steps::Steps(const Plan& plan, const Routines& routines, const Product* products,
             const rvvgemm_call& call, std::size_t worker)
    : plan_(plan),
      routines_(routines),
      products_(products),
      weight_(*products->weight),
      call_(call),
      w_bytes_(plan.format->lane_bytes()),
      block_shift_(log2(static_cast<int>(plan.format->block_k))),
      group_header_(group_header_of(*plan.format, plan.layout)),
      panel_scales_(plan.format->has_scales ? groups_of(plan.shape) * plan.panel_n : 0),
      x_stride_(static_cast<std::size_t>(call.x_stride) * type_info(call.x_type).bytes),
      packed_row_bytes_(ceil_div(plan.k, plan.kb) * plan.x_row_bytes),
      panel_stride_(weight_.panel_stride * (plan.twin ? 2 : 1)),
      prepared_{workspace_of(call), x_scales_of(plan, call)},
      picked_(prepared_.x + plan.picked_offset + worker * plan.picked_bytes),
      sums_(prepared_.x + plan.workers_offset + worker * plan.worker_bytes),
      staged_(sums_ + plan.staged_offset) {
  args_.x_stride = plan.picks_rows() ? plan.k * w_bytes_ : x_stride_;
  args_.w_stride =
      plan.stages_blocks() ? plan.panel_n * plan.kernel->staged_bytes : weight_.row_stride;
  args_.sums_stride = plan.sums_stride;
  args_.group_size = plan.group_k;
  args_.group_stride =
      plan.stages_blocks() ? args_.group_size * args_.w_stride : weight_.group_stride;
  args_.w_scales.pitch = plan.panel_n;
  // As an unsigned number, the size of a whole channel's group is longer than any K.
  args_.w_scales.shift = static_cast<std::size_t>(
      std::bit_width(static_cast<unsigned>(plan.shape.group_size) / (2 * kMaxGroupSize)));
}

inline std::size_t Steps::offset_of(std::size_t panel, std::size_t k) const {
  const std::size_t rows = panel * panel_stride_ + (k >> block_shift_) * weight_.row_stride;
  return group_header_ == 0 ? rows : rows + (k / args_.group_size + 1) * group_header_;
}

inline Steps::PackedRows Steps::prepared(std::size_t m0) const {
  return {prepared_.x + m0 * packed_row_bytes_,
          prepared_.scales + (plan_.x_head_bytes != 0 ? 0 : m0 * plan_.x_scales_a_row)};
}

inline std::byte* Steps::x_at(const PackedRows& packed, const RowBlock& rows,
                              std::size_t k0) const {
  return packed.x + k0 / plan_.kb * rows.rows * plan_.x_row_bytes;
}

// The scales of a tile lie together, group by group, so that it finds those of a group in one cache
// line.
inline float* Steps::x_scales_at(const PackedRows& packed, const RowBlock& rows,
                                 const RowTile& tile, std::size_t k0) const {
  if (plan_.x_head_bytes != 0) {
    return reinterpret_cast<float*>(x_at(packed, rows, k0) + tile.row0 * plan_.x_row_bytes);
  }
  const std::size_t entry = k0 == 0 || plan_.x_scale_k == 0 ? 0 : k0 / plan_.x_scale_k;
  return packed.scales + tile.row0 * plan_.x_scales_a_row +
         entry * plan_.x_scale_floats * tile.rows;
}

inline std::byte* Steps::sums_of(const Block& block, const Strip& strip) const {
  return sums_ + block.slot * plan_.panel_sums_bytes + strip.index * plan_.strip_sums_bytes;
}

inline std::size_t Steps::sums_row(const RowTile& tile) const {
  return plan_.kernel->has_variant() ? tile.index * kMaxTileRows : tile.row0;
}

// The rows of a tile share cache lines. So they take turns at a short run of K, whose lines stay in
// L1 until the last row has filled its cells. A strided store must first read its line, which is a
// waste where L2 will not keep it; the run is then gathered in one place, and copied out from
// there.
void Steps::prepare(const RowBlock& rows, const RowTile& tile) const {
  const std::size_t m0 = rows.m0 + tile.row0;
  const PackedRows packed = prepared(rows.m0);
  const std::size_t cell = plan_.kernel->loop.cell_elements(plan_.schedule.unroll) * plan_.x_bytes;
  const std::size_t cells_bytes = tile.rows * plan_.kb * plan_.x_bytes;  // in a K tile
  const std::size_t head_bytes = tile.rows * plan_.x_head_bytes;
  const std::size_t k_tile_bytes = rows.rows * plan_.x_row_bytes;
  std::byte* const heads = sums_ + plan_.gathered_bytes;
  const bool gathers = plan_.gathered_bytes != 0 && tile.rows > 1;
  const bool quantized = plan_.format->quantizes_x;
  const bool permuted = weight_.permutation != nullptr;
  PrepareArgs args{.x = nullptr,
                   .permutation = nullptr,
                   .k = 0,
                   .out = nullptr,
                   .cell_bytes = cell,
                   .cell_stride = tile.rows * cell,
                   .kb = plan_.kb,
                   .kb_stride = gathers ? cells_bytes : k_tile_bytes,
                   .group_size = args_.group_size,
                   .scales = nullptr,
                   .scales_pitch = tile.rows * plan_.x_scale_floats,
                   .sums = plan_.kernel->loop.x_sums,
                   .floors = floors_for(weight_)};
  const auto place_of = [&](std::size_t k0) {
    return x_at(packed, rows, k0) + tile.row0 * plan_.x_row_bytes;
  };
  const auto prepare_rows = [&](std::size_t k0, std::size_t k) {
    const std::size_t skipped = permuted ? 0 : k0 * type_info(plan_.x_type).bytes;
    float* const scales =
        head_bytes != 0 ? reinterpret_cast<float*>(heads) : x_scales_at(packed, rows, tile, k0);
    args.permutation = permuted ? weight_.permutation + k0 : nullptr;
    args.k = k;
    args.out = gathers ? sums_ : place_of(k0) + head_bytes;
    for (std::size_t row = 0; row < tile.rows; ++row, args.out += cell) {
      args.scales = quantized ? scales + row : nullptr;
      args.x = static_cast<const std::byte*>(call_.x) + (m0 + row) * x_stride_ + skipped;
      routines_.prepare(args);
    }
  };

  const std::size_t run_k = tile.rows == 1 ? plan_.k : plan_.run_k;
  if (run_k < plan_.k && quantized && args.group_size == 0 && plan_.x_type != RVVGEMM_TYPE_UINT8) {
    args.row_scale = RowScale::find;
    prepare_rows(0, plan_.k);
    args.row_scale = RowScale::apply;
  }
  for (std::size_t k0 = 0; k0 < plan_.k; k0 += run_k) {
    prepare_rows(k0, std::min(run_k, plan_.k - k0));
    const auto copy_out = [&](const std::byte* from, std::size_t bytes, std::byte* to) {
      routines_.copy(
          {from, bytes, ceil_div(args.k, plan_.kb), bytes / sizeof(float), to, k_tile_bytes});
    };
    if (head_bytes != 0) {
      copy_out(heads, plan_.kb / plan_.x_scale_k * args.scales_pitch * sizeof(float), place_of(k0));
    }
    if (gathers) {
      copy_out(sums_, cells_bytes, place_of(k0) + head_bytes);
    }
  }
}

void Steps::pick_in_place(const Product& product, const RowBlock& rows) {
  const auto* const x = static_cast<const std::byte*>(call_.x);
  in_place_ = plan_.picks_rows() ? picked_ : x + rows.m0 * x_stride_;
  for (std::size_t row = 0; plan_.picks_rows() && row < rows.rows; ++row) {
    std::copy_n(x + row_at(product.x_rows, rows.m0 + row) * x_stride_, args_.x_stride,
                picked_ + row * args_.x_stride);
  }
}

// Finds a row block's activations. Where rows are picked, a lone one was prepared as a tile wants
// it, and several are copied into each other's cells.
[[gnu::noinline]] void Steps::enter(const RowBlock& rows) {
  const Product& product = products_[rows.product];
  entered_ = {rows.product, rows.m0};
  weights_ = static_cast<const std::byte*>(product.weight->data);
  const auto source_of = [&](std::size_t row) {
    return prepared(row_at(product.x_rows, rows.m0 + row));
  };
  if (plan_.x_bytes == 0) {
    pick_in_place(product, rows);
    return;
  }
  if (rows.rows == 1 || !plan_.picks_rows()) {
    current_ = source_of(0);
    return;
  }
  current_ = {picked_, reinterpret_cast<float*>(picked_ + plan_.picked_scales_offset)};
  const PackRoutines& packing = backend(plan_.target).routines->packing;
  const std::size_t cell_k = plan_.kernel->loop.cell_elements(plan_.schedule.unroll);
  const std::size_t cell = cell_k * plan_.x_bytes;
  const TransposeFn spread_cells = packing.transpose(cell);
  const TransposeFn spread_scales = packing.transpose(sizeof(float));
  const std::size_t head = plan_.x_head_bytes;
  for_each_row_tile(rows, [&](const RowTile& tile) {
    for (std::size_t row = 0; row < tile.rows; ++row) {
      const PackedRows from = source_of(tile.row0 + row);
      const auto spread_floats = [&](const void* scales, std::size_t count, void* to) {
        spread_scales({static_cast<const std::byte*>(scales), 0, 1, count,
                       static_cast<std::byte*>(to) + row * sizeof(float),
                       tile.rows * sizeof(float)});
      };
      const std::byte* in = from.x;
      std::byte* out = current_.x + tile.row0 * plan_.x_row_bytes;
      for (std::size_t k0 = 0; k0 < plan_.k;
           k0 += plan_.kb, in += plan_.x_row_bytes, out += rows.rows * plan_.x_row_bytes) {
        if (head != 0) {
          spread_floats(in, head / sizeof(float), out);
        }
        spread_cells({in + head, 0, 1, std::min(plan_.kb, round_up(plan_.k - k0, kSlabK)) / cell_k,
                      out + tile.rows * head + row * cell, tile.rows * cell});
      }
      if (head == 0) {
        spread_floats(from.scales, plan_.x_scales_a_row, x_scales_at(current_, rows, tile, 0));
      }
    }
  });
}

void Steps::unpack(const Block& block) const {
  const auto* const weights = static_cast<const std::byte*>(products_[block.product].weight->data);
  const std::byte* const in = weights + offset_of(block.panel, block.k0);
  if (block_shift_ != 0 || args_.group_size != 0) {
    const std::size_t run = args_.group_size != 0 ? args_.group_size : block.k;
    for (std::size_t k = 0; k < block.k; k += run) {
      routines_.unpack({weights + offset_of(block.panel, block.k0 + k), weight_.row_stride,
                        ((std::min(run, block.k - k) - 1) >> block_shift_) + 1, plan_.panel_n,
                        staged_ + k * args_.w_stride, args_.w_stride});
    }
  } else if (plan_.layout.format == RVVGEMM_FORMAT_TRANSPOSED) {
    const std::size_t columns = std::min(plan_.panel_n, plan_.n - block.panel * plan_.panel_n);
    routines_.unpack({in, weight_.row_stride, block.k, columns, staged_, args_.w_stride});
  } else {
    routines_.unpack({in, 0, 1, block.k * plan_.panel_n, staged_, 0});  // one run, as one long row
  }
}

// The first row tile's share of the lines to prefetch; the others' shares follow it. A lone tile
// runs `prefetch` rows ahead of its own reads, or of the next packed row if it reads that one's
// planes out of order. Where the block is in L1 before most tiles start, they fetch the next block
// between them instead, and `prefetch` rows beyond. After a panel comes the next.
[[gnu::noinline]] Prefetch Steps::prefetch_for(const RowBlock& rows, const Block& block) const {
  const std::size_t own_k = plan_.format->in_planes() ? plan_.format->block_k : 0;
  const std::size_t k_ahead = rows.tiles > 1 || plan_.staged() ? plan_.kb : own_k;
  const std::size_t row = static_cast<std::size_t>(plan_.layout.block_n) * w_bytes_;  // or plane
  const std::size_t ahead = static_cast<std::size_t>(plan_.schedule.prefetch) * row;
  const std::size_t last_panel = plan_.twin ? block.panel : plan_.panels - 1;
  const std::size_t last = offset_of(last_panel, plan_.k - 1) + weight_.row_stride - row;
  const auto line_at = [&](std::size_t k) {
    return next_line(weights_ + std::min(offset_of(block.panel, k + k_ahead) + ahead, last));
  };
  const std::byte* const begin = line_at(block.k0);
  const std::byte* const end = line_at(block.k0 + block.k);
  const std::size_t k_per_iteration =
      plan_.kernel->loop.kr * static_cast<std::size_t>(plan_.schedule.unroll);
  const std::size_t iterations = rows.tiles * ceil_div(block.k, k_per_iteration);
  const auto bytes = static_cast<std::size_t>(end - begin);
  return {begin, end, round_up(ceil_div(bytes, iterations), kCacheLine)};
}

void Steps::tiles(const RowBlock& rows, const Block& block, const Strip& strip) {
  if (entered_ != std::pair(rows.product, rows.m0)) {
    enter(rows);
  }
  TileArgs& args = args_;
  const std::size_t lane = strip.index * plan_.strip_n;
  args.w = plan_.stages_blocks() ? staged_ + lane * plan_.kernel->staged_bytes
                                 : weights_ + offset_of(block.panel, block.k0) + lane * w_bytes_;
  args.twin_offset = plan_.twin && 2 * strip.columns > plan_.panel_n ? weight_.panel_stride : 0;
  args.look_ahead = plan_.staged() || offset_of(block.panel, block.k0 + block.k) +
                                              args.twin_offset + 2 * weight_.row_stride <=
                                          weight_.data_bytes;
  args.k = block.k;
  args.columns = strip.columns;
  args.start_stride = block.k0 == 0 ? 0 : args.sums_stride;
  args.last_k_tile = block.k0 + block.k == plan_.k;

  const bool in_place = plan_.x_bytes == 0;
  const std::byte* const x =
      in_place ? in_place_ + block.k0 * w_bytes_ : x_at(current_, rows, block.k0);
  const std::size_t x_pitch = in_place ? args.x_stride : plan_.x_row_bytes;
  const std::size_t head = plan_.x_head_bytes;
  std::byte* const sums = sums_of(block, strip);
  const std::byte* const start = block.k0 == 0 ? kZeros.data() : sums;

  if (args.group_size != 0) {
    args.w_scales.first = block.k0 / args.group_size;
    args.w_scales.rows = panel_scales_ == 0 ? nullptr
                                            : products_[block.product].weight->scales +
                                                  block.panel * panel_scales_ + lane;
  }
  if (plan_.kernel->reads_slabs()) {
    routines_.stage({args.w, args.w_stride, args.k, args.columns, args.group_size,
                     args.group_stride, args.w_scales, staged_, args.sums_stride / sizeof(float)});
    args.w = staged_;
  }

  // Only the first strip prefetches, and for whole rows, so no line is asked for twice.
  Prefetch lines{};
  std::size_t share = 0;
  if (plan_.schedule.prefetch != 0 && strip.index == 0) {
    lines = prefetch_for(rows, block);
    share = round_up(ceil_div(static_cast<std::size_t>(lines.end - lines.begin), rows.tiles),
                     kCacheLine);
  }
  args.prefetch = {lines.begin, lines.begin, lines.burst};

  for_each_row_tile(rows, [&](const RowTile& tile) {
    const std::byte* const first = x + tile.row0 * x_pitch;
    args.x = first + tile.rows * head;
    args.start = start + sums_row(tile) * args.start_stride;
    args.sums = sums + sums_row(tile) * args.sums_stride;
    if (args.group_size != 0) {
      args.x_scales = head != 0 ? reinterpret_cast<const float*>(first)
                                : x_scales_at(current_, rows, tile, block.k0);
    }
    if (share != 0) {
      args.prefetch.begin = args.prefetch.end;
      args.prefetch.end += std::min(share, static_cast<std::size_t>(lines.end - args.prefetch.end));
    }
    routines_.tiles[tile.rows - 1](args);
    if (args.last_k_tile) {
      finish(rows, tile, strip);
    }
  });
}

// Straight after its tile, the sums are still in L1, and Y drains to memory while the next runs.
// Rows go together unless Y has gaps between them.
[[gnu::noinline]] void Steps::finish(const RowBlock& rows, const RowTile& tile,
                                     const Strip& strip) const {
  const std::size_t y_bytes = type_info(call_.y_type).bytes;
  const std::size_t y_stride = static_cast<std::size_t>(call_.y_stride) * y_bytes;
  const bool scaled = plan_.kernel->loop.sums == Sums::i32;
  const Product& product = products_[rows.product];
  const std::size_t together = product.y_rows == nullptr ? tile.rows : 1;
  for (std::size_t row = 0; row < tile.rows; row += together) {
    const std::size_t y_row = row_at(product.y_rows, rows.m0 + tile.row0 + row);
    routines_.finish({.sums = args_.sums + row * args_.sums_stride,
                      .sums_stride = args_.sums_stride,
                      .rows = together,
                      .columns = strip.columns,
                      .bias = product.bias == nullptr ? nullptr : product.bias + strip.n0,
                      .w_scales = scaled ? product.weight->scales + strip.n0 : nullptr,
                      .x_scales = scaled ? current_.scales + tile.row0 + row : nullptr,
                      .y = static_cast<std::byte*>(call_.y) + y_row * y_stride + strip.n0 * y_bytes,
                      .y_stride = y_stride});
  }
}

}  // namespace rvvgemm
