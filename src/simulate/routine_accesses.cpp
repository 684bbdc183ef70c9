#include "simulate/routine_accesses.h"

#include <bit>

namespace rvvtune {
namespace {

// Routines are plain functions, so they find the batch here.
thread_local const Description* described = nullptr;

Stream stream(Access access, const void* start, std::size_t bytes, std::size_t pieces = 1,
              std::size_t stride = 0) {
  return {access, std::bit_cast<std::uintptr_t>(start), start == nullptr ? 0 : bytes, pieces,
          stride};
}

Stream load(const void* start, auto... sizes) { return stream(Access::load, start, sizes...); }
Stream store(const void* start, auto... sizes) { return stream(Access::store, start, sizes...); }

// Gives the routine's cycles for so much work.
double begin(Routine routine, double work) {
  described->batch.part = routine;
  return described->rates[routine] * work;
}

double share_of(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

void describe_prepare(const rvvgemm::PrepareArgs& args) {
  const rvvgemm::Plan& plan = described->plan;
  Batch& batch = described->batch;
  const std::size_t in_bytes = rvvgemm::type_info(plan.x_type).bytes;
  double cycles = begin(kPrepare, work_of(args));
  if (args.row_scale == rvvgemm::RowScale::find) {
    batch.add(cycles, {load(args.x, args.k * in_bytes), store(args.scales, sizeof(float))});
    return;
  }
  if (args.scales != nullptr && args.group_size == 0 &&
      args.row_scale == rvvgemm::RowScale::find_and_apply) {
    batch.add(cycles /= 2, {load(args.x, args.k * in_bytes)});
  }
  const Access writes = args.cell_stride == args.cell_bytes ? Access::store : Access::strided_store;
  for (std::size_t k0 = 0; k0 < args.k; k0 += args.kb) {
    const std::size_t k = std::min(args.kb, args.k - k0);
    batch.add(cycles * share_of(k, args.k),
              {load(args.x + k0 * in_bytes, k * in_bytes),
               stream(writes, args.out + k0 / args.kb * args.kb_stride, args.cell_bytes,
                      rvvgemm::ceil_div(k * plan.x_bytes, args.cell_bytes), args.cell_stride)});
    if (args.permutation != nullptr) {
      batch.add_to_last(load(args.permutation + k0, k * sizeof(std::int32_t)));
    }
  }
  if (args.group_size != 0) {
    batch.add(
        0, {stream(Access::strided_store, args.scales, sizeof(float),
                   rvvgemm::ceil_div(args.k, plan.x_scale_k), args.scales_pitch * sizeof(float))});
  }
}

void describe_copy(const rvvgemm::UnpackArgs& args) {
  const std::size_t bytes = args.columns * sizeof(float);
  described->batch.add(begin(kPrepare, work_of(args)),
                       {load(args.in, bytes, args.rows, args.in_stride),
                        store(args.out, bytes, args.rows, args.out_stride)});
}

void describe_unpack(const rvvgemm::UnpackArgs& args) {
  const rvvgemm::Plan& plan = described->plan;
  described->batch.add(
      begin(kUnpack, work_of(args)),
      {load(args.in, args.columns * plan.format->block_bytes, args.rows, args.in_stride),
       store(args.out, args.columns * plan.kernel->staged_bytes, args.rows * plan.format->block_k,
             args.out_stride)});
}

// The packed weights of some channels for `k` values of k, with the zero points before each group.
Stream packed_weights(const std::byte* w, std::size_t row_stride, std::size_t columns,
                      std::size_t k) {
  const rvvgemm::Plan& plan = described->plan;
  const rvvgemm::WeightFormat& format = *plan.format;
  const std::size_t planes = format.block_bytes / format.lane_bytes();
  const std::size_t headers = format.has_zero_points ? rvvgemm::ceil_div(k, plan.group_k) : 0;
  return load(w - (headers != 0 ? row_stride : 0), columns * format.lane_bytes(),
              rvvgemm::ceil_div(k, format.block_k) * planes + headers, row_stride / planes);
}

// The FP32 scales beside them, if there are any.
Stream group_scales(const rvvgemm::GroupScales& scales, std::size_t columns, std::size_t k) {
  if (scales.rows == nullptr) {
    return load(nullptr, std::size_t{0});
  }
  const std::size_t last = (k - 1) / described->plan.group_k;
  return load(scales.of(0), columns * sizeof(float),
              static_cast<std::size_t>(scales.of(last) - scales.of(0)) / scales.pitch + 1,
              scales.pitch * sizeof(float));
}

Stream slabs(Access access, const std::byte* start, std::size_t k) {
  const rvvgemm::Plan& plan = described->plan;
  const rvvgemm::Slab slab{described->runs_variant ? 1 : plan.kernel->staged_bytes};
  const std::size_t lanes = plan.sums_stride / sizeof(float);
  const bool has_mins = plan.x_scale_floats > 1;
  const std::size_t used =
      plan.group_k == 0 ? slab.scales : (has_mins ? slab.size : slab.sub_scales);
  return stream(access, start, used * lanes, rvvgemm::ceil_div(k, rvvgemm::kSlabK),
                slab.size * lanes);
}

void describe_stage(const rvvgemm::StageArgs& args) {
  described->batch.add(
      begin(kUnpack, work_of(args)),
      {packed_weights(args.in, args.in_stride, args.columns, args.k),
       group_scales(args.scales, args.columns, args.k), slabs(Access::store, args.out, args.k)});
}

Stream x_scales(const rvvgemm::TileArgs& args, std::size_t rows) {
  const rvvgemm::Plan& plan = described->plan;
  const std::size_t entries = plan.group_k == 0 ? 0 : rvvgemm::ceil_div(args.k, plan.x_scale_k);
  return load(args.x_scales, entries * plan.x_scale_floats * rows * sizeof(float));
}

// Such a tile goes through K several times, for some of its channels or some of its rows. The first
// time meets all the activations, and the others are left to find them in L1.
void describe_passes_over_slabs(const rvvgemm::TileArgs& args, std::size_t rows) {
  const double cycles = described->rates[kTiles] * work_of(args, rows);
  const std::size_t passes =
      described->runs_variant
          ? rvvgemm::ceil_div(args.columns, described->plan.kernel->variant.part_n)
          : rvvgemm::ceil_div(rows, rvvgemm::kMaxTileRows / 2);
  const double first = cycles / static_cast<double>(passes);
  described->batch.add(
      first,
      {slabs(Access::load, args.w, args.k), load(args.x, args.k * rows), x_scales(args, rows),
       stream(Access::prefetch, args.prefetch.begin,
              static_cast<std::size_t>(args.prefetch.end - args.prefetch.begin))});
  described->batch.add(cycles - first);
}

// The loop over `k` values of k from `k0` on, whose weights are at `w`.
void describe_k_loop(const rvvgemm::TileArgs& args, std::size_t rows, const std::byte* w,
                     std::size_t k0, std::size_t k) {
  const rvvgemm::Plan& plan = described->plan;
  Batch& batch = described->batch;
  const std::size_t columns = plan.twin ? plan.panel_n / 2 : args.columns;
  Stream weights = plan.staged() ? load(w, columns * plan.kernel->staged_bytes, k, args.w_stride)
                                 : packed_weights(w, args.w_stride, columns, k);
  batch.add(described->rates[kTiles] * static_cast<double>(rows * k), {weights});
  const auto all_hints = static_cast<std::size_t>(args.prefetch.end - args.prefetch.begin);
  const std::byte* const hints = args.prefetch.begin + all_hints * k0 / args.k;
  batch.add_to_last(stream(Access::prefetch, hints, all_hints * k / args.k));
  if (args.twin_offset != 0) {
    weights.start += args.twin_offset;
    batch.add_to_last(weights);
    batch.add_to_last(stream(Access::prefetch, all_hints == 0 ? nullptr : hints + args.twin_offset,
                             all_hints * k / args.k));
  }
  if (plan.x_bytes != 0) {
    batch.add_to_last(load(args.x + k0 * rows * plan.x_bytes, k * rows * plan.x_bytes));
    return;
  }
  const std::size_t x_bytes = rvvgemm::type_info(plan.x_type).bytes;
  for (std::size_t row = 0; row < rows; ++row) {
    batch.add_to_last(load(args.x + row * args.x_stride + k0 * x_bytes, k * x_bytes));
  }
}

template <std::size_t Rows>
void describe_tile(const rvvgemm::TileArgs& args) {
  Batch& batch = described->batch;
  batch.part = kTiles;
  const std::size_t row_bytes = args.columns * sizeof(float);
  // The first K tile starts from one row of zeros, which never leaves L1.
  const Stream start =
      load(args.start_stride == 0 ? nullptr : args.start, row_bytes, Rows, args.start_stride);
  const Stream end = store(args.sums, row_bytes, Rows, args.sums_stride);
  // Only the loops that take less than a slab at a step go through memory after each group.
  const rvvgemm::Kernel& kernel = *described->plan.kernel;
  if (args.group_size == 0 || kernel.loop.kr >= rvvgemm::kSlabK) {
    batch.add(0, {start});
    if (kernel.reads_slabs()) {
      describe_passes_over_slabs(args, Rows);
    } else {
      describe_k_loop(args, Rows, args.w, 0, args.k);
      batch.add_to_last(group_scales(args.w_scales, args.columns, args.k));
      batch.add_to_last(x_scales(args, Rows));
    }
    batch.add(0, {end});
    return;
  }
  for (std::size_t group = 0, k0 = 0; k0 < args.k; ++group, k0 += args.group_size) {
    describe_k_loop(args, Rows, args.w + group * args.group_stride, k0,
                    std::min(args.group_size, args.k - k0));
    batch.add(0, {load(args.w_scales.of(group), row_bytes),
                  load(args.x_scales + group * Rows, Rows * sizeof(float)),
                  group == 0 ? start : load(args.sums, row_bytes, Rows, args.sums_stride), end});
  }
}

void describe_finish(const rvvgemm::FinishArgs& args) {
  const std::size_t row_bytes = args.columns * sizeof(float);
  described->batch.add(
      begin(kFinish, work_of(args)),
      {load(args.bias, row_bytes), load(args.w_scales, row_bytes),
       load(args.x_scales, args.rows * sizeof(float)),
       load(args.sums, row_bytes, args.rows, args.sums_stride),
       store(args.y, args.columns * described->y_bytes, args.rows, args.y_stride)});
}

template <std::size_t... Index>
constexpr rvvgemm::Routines describers(std::index_sequence<Index...> /*rows*/) {
  return {describe_prepare, describe_unpack, {describe_tile<Index + 1>...},
          describe_finish,  describe_copy,   describe_stage};
}

}  // namespace

const rvvgemm::Routines& describing_routines() {
  static constexpr auto kRoutines = describers(std::make_index_sequence<rvvgemm::kMaxTileRows>());
  return kRoutines;
}

Description::Description(const rvvgemm::Plan& planned, rvvgemm_type y_type, bool has_unit,
                         const RoutineRates& cycles, Batch& loops)
    : plan(planned),
      y_bytes(rvvgemm::type_info(y_type).bytes),
      runs_variant(has_unit),
      rates(cycles),
      batch(loops) {
  described = this;
}

Description::~Description() { described = nullptr; }

}  // namespace rvvtune
