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
                   rvvgemm::ceil_div(args.k, args.group_size), args.scales_pitch * sizeof(float))});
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

// The loop over `k` values of k from `k0` on, whose weights are at `w`.
void describe_k_loop(const rvvgemm::TileArgs& args, std::size_t rows, const std::byte* w,
                     std::size_t k0, std::size_t k) {
  const rvvgemm::Plan& plan = described->plan;
  Batch& batch = described->batch;
  const std::size_t w_rows = plan.staged() ? k : rvvgemm::ceil_div(k, plan.format->block_k);
  const std::size_t w_bytes =
      (plan.twin ? plan.panel_n / 2 : args.columns) *
      (plan.staged() ? plan.kernel->staged_bytes : plan.format->block_bytes);
  batch.add(described->rates[kTiles] * static_cast<double>(rows * k),
            {load(w, w_bytes, w_rows, args.w_stride)});
  const auto all_hints = static_cast<std::size_t>(args.prefetch.end - args.prefetch.begin);
  const std::byte* const hints = args.prefetch.begin + all_hints * k0 / args.k;
  batch.add_to_last(stream(Access::prefetch, hints, all_hints * k / args.k));
  if (args.twin_offset != 0) {
    batch.add_to_last(load(w + args.twin_offset, w_bytes, w_rows, args.w_stride));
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
  if (args.group_size == 0) {
    batch.add(0, {start});
    describe_k_loop(args, Rows, args.w, 0, args.k);
    batch.add(0, {end});
    return;
  }
  for (std::size_t group = 0, k0 = 0; k0 < args.k; ++group, k0 += args.group_size) {
    describe_k_loop(args, Rows, args.w + group * args.group_stride, k0,
                    std::min(args.group_size, args.k - k0));
    batch.add(0, {load(args.w_scales + group * args.w_scales_pitch, row_bytes),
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
  return {describe_prepare,
          describe_unpack,
          {describe_tile<Index + 1>...},
          describe_finish,
          describe_copy};
}

}  // namespace

const rvvgemm::Routines& describing_routines() {
  static constexpr auto kRoutines = describers(std::make_index_sequence<rvvgemm::kMaxTileRows>());
  return kRoutines;
}

Description::Description(const rvvgemm::Plan& planned, rvvgemm_type y_type,
                         const RoutineRates& cycles, Batch& loops)
    : plan(planned), y_bytes(rvvgemm::type_info(y_type).bytes), rates(cycles), batch(loops) {
  described = this;
}

Description::~Description() { described = nullptr; }

}  // namespace rvvtune
