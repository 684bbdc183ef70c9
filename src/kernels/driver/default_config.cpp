// `default`, `rvv` and `matrix`: the best without tuning. README.md, beside this file, gives the
// cache rules that they keep.
#include "driver/named_configs.h"
#include "driver/plan.h"

namespace rvvgemm {
namespace {

// A prefill of this many rows reads each weight once, and so does one of twice as many if that
// leaves each worker this many units, which keeps the wait for the last one short.
constexpr int kMb = 64;
constexpr int kUnitsPerThread = 8;

// Where no block is reused, a K tile only costs a trip through the partial sums.
constexpr int kStreamingKb = 4096;

// Where two narrow panels take turns (see Plan), a turn is this long.
constexpr int kTurnKb = 256;

// Less work than this takes about as long as waking a thread for it.
constexpr double kMacsPerThread = 1 << 17;

int lanes(const Target& target, int lmul) { return static_cast<int>(target.lanes(lmul)); }

// The LMUL with the most sums for each weight loaded.
int gemm_lmul(const Loop& loop) {
  return std::ranges::max(kLmuls, {}, [&loop](int lmul) { return lmul * loop.max_rows(lmul); });
}

const Kernel& choose_kernel(const Target& target, const Shape& shape, const Layout& layout,
                            std::int64_t m, rvvgemm_type x_type) {
  const auto find = [&](rvvgemm_method method) {
    return find_kernel(target, shape.dtype, method, x_type);
  };
  if (const Kernel* paired = find(RVVGEMM_METHOD_PAIRED);
      paired != nullptr && m <= paired->repeats) {
    return *paired;
  }
  if (const Kernel* widening = find(RVVGEMM_METHOD_WIDENING); widening != nullptr) {
    return *widening;
  }
  const Kernel* direct = find(RVVGEMM_METHOD_DIRECT);
  const Kernel* staged = find(RVVGEMM_METHOD_STAGED);
  // Tiles on slabs are smaller, but scale a short group without a trip through memory, and need no
  // wide panel.
  if (const Kernel* slabs = find(RVVGEMM_METHOD_SLABS);
      slabs != nullptr &&
      (staged == nullptr || shape.group_size == kSlabK ||
       is_narrow(target, static_cast<std::size_t>(layout.block_n), staged->loop))) {
    return *slabs;
  }
  if (direct == nullptr || staged == nullptr) {
    return direct == nullptr ? *staged : *direct;
  }
  // Staging pays once a second tile would widen the same weights to the activations' width again,
  // or would find the rows of a transposed block in the same few sets of L1. Where memory wants one
  // stream, it pays from two rows on, whose activations would break that of the weights.
  const bool reused =
      m > (backend(target).two_streams ? direct->loop.max_rows(gemm_lmul(direct->loop)) : 1);
  const bool widens =
      format_of(shape.dtype).bytes_a_weight() < static_cast<double>(direct->loop.operand_bytes());
  return reused && (widens || layout.format == RVVGEMM_FORMAT_TRANSPOSED) ? *staged : *direct;
}

// The widest tile that holds all the rows, as far as the panel fills it.
int choose_lmul(const Target& target, const Layout& layout, std::int64_t m, const Kernel& kernel) {
  if (m == 1 && kernel.staged_bytes == 0 && backend(target).two_streams &&
      spans_two_panels(target, layout, kernel.loop)) {
    return 8;
  }
  int lmul = 8;
  while (kernel.loop.max_rows(lmul / 2) != 0 &&
         (lanes(target, lmul / 2) >= layout.block_n ||
          (m > kernel.loop.max_rows(lmul) && lmul > gemm_lmul(kernel.loop)))) {
    lmul /= 2;
  }
  return kernel.loop.max_rows(lmul) != 0 ? lmul : gemm_lmul(kernel.loop);
}

// The block that tiles reuse takes half of L1, or less if it is staged.
int choose_kb(const Target& target, const Shape& shape, const Layout& layout, const Kernel& kernel,
              int lmul, bool reused) {
  if (!reused) {
    return kStreamingKb;
  }
  const WeightFormat& format = format_of(shape.dtype);
  // The workers that count are those with the matrix unit, and they stage single bytes.
  const std::size_t staged_bytes = kernel.has_variant() ? 1 : kernel.staged_bytes;
  const int staged_blocks = kernel.has_variant() ? kernel.variant.staged_blocks_in_l1
                                                 : backend(target).staged_blocks_in_l1;
  const std::size_t bytes =
      target.caches.l1d_bytes / static_cast<std::size_t>(staged_bytes != 0 ? staged_blocks : 2);
  const auto k_in_block = static_cast<int>(
      staged_bytes != 0 ? bytes / staged_bytes : bytes * format.block_k / format.block_bytes);
  const int multiple = kb_unit(kernel, shape);
  const int width = kernel.reads_slabs() ? lanes(target, lmul) : layout.block_n;
  return std::max(1, k_in_block / width / multiple) * multiple;
}

std::int64_t units_of(const Shape& shape, const Layout& layout, std::int64_t m, int mb) {
  return (m + mb - 1) / mb * ((shape.n + layout.block_n - 1) / layout.block_n);
}

// Rows are cut evenly, since a short last block would pay for a whole pass over the weights.
int choose_mb(const Target& target, const Shape& shape, const Layout& layout, std::int64_t m,
              int tile_rows) {
  if (m <= kMb) {
    return kMb;
  }
  const bool enough = units_of(shape, layout, m, 2 * kMb) / kUnitsPerThread >= target.threads;
  const std::size_t most = enough ? 2 * kMb : kMb;
  const auto rows = static_cast<std::size_t>(m);
  const std::size_t even = ceil_div(rows, ceil_div(rows, most));
  return static_cast<int>(std::min(most, round_up(even, static_cast<std::size_t>(tile_rows))));
}

int choose_threads(const Target& target, const Shape& shape, const Layout& layout, std::int64_t m) {
  const double macs = static_cast<double>(m) * static_cast<double>(shape.n * shape.k);
  const std::int64_t units = units_of(shape, layout, m, kMb);
  const double useful = std::min(macs / kMacsPerThread, static_cast<double>(units));
  return static_cast<int>(std::clamp<double>(useful, 1, std::min(target.threads, kMaxThreads)));
}

}  // namespace

Schedule schedule_for(const Target& target, const Shape& shape, const Layout& layout,
                      std::int64_t m, const Kernel& kernel) {
  const int lmul = choose_lmul(target, layout, m, kernel);
  const auto rows = static_cast<int>(std::clamp<std::int64_t>(m, 1, kernel.loop.max_rows(lmul)));
  const bool reused = kernel.staged_bytes != 0 || m > rows || lanes(target, lmul) < layout.block_n;
  const bool takes_turns = rows == 1 && kernel.staged_bytes == 0 && !backend(target).two_streams &&
                           is_narrow(target, static_cast<std::size_t>(layout.block_n), kernel.loop);
  const bool prefetches =
      (reused || format_of(shape.dtype).in_planes()) && layout.format != RVVGEMM_FORMAT_TRANSPOSED;
  return {
      .method = kernel.method,
      .tile_rows = rows,
      .lmul = lmul,
      .mb = choose_mb(target, shape, layout, m, rows),
      .kb = takes_turns ? std::max(kTurnKb, kb_unit(kernel, shape))
                        : choose_kb(target, shape, layout, kernel, lmul, reused),
      .unroll = std::min(backend(target).unroll, kernel.loop.max_unroll),
      .prefetch = prefetches && kernel.method != RVVGEMM_METHOD_USER ? backend(target).prefetch : 0,
      .threads = choose_threads(target, shape, layout, m)};
}

int threads_for_list(const Target& target, int threads, std::int64_t products) {
  return static_cast<int>(
      std::min<std::int64_t>(threads * products, std::clamp(target.threads, threads, kMaxThreads)));
}

// A panel is one GEMM tile wide, so a block is deep in K, and a tile uses all of each cache line
// that it reads. One core alone would decode faster on a wider one, but a chip waits for its bus.
// Below VLEN 256, where no chip is modelled, bytes get the width of the widest tile.
Layout default_layout(const Target& target, const Shape& shape) {
  const int least = format_of(shape.dtype).lane_bytes() == 1 ? 32 : 0;
  return {std::clamp(lanes(target, 4), least, 128), RVVGEMM_FORMAT_PANELS};
}

Schedule rvv_schedule(const Target& target, const Shape& shape, const Layout& layout,
                      std::int64_t m, rvvgemm_type x_type) {
  return schedule_for(target, shape, layout, m, choose_kernel(target, shape, layout, m, x_type));
}

// One row waits for memory, and gains nothing from the unit.
Schedule matrix_schedule(const Target& target, const Shape& shape, const Layout& layout,
                         std::int64_t m, rvvgemm_type x_type) {
  const Kernel* const kernel =
      m > 1 ? find_kernel(target, shape.dtype, RVVGEMM_METHOD_MATRIX, x_type) : nullptr;
  return kernel != nullptr ? schedule_for(target, shape, layout, m, *kernel)
                           : rvv_schedule(target, shape, layout, m, x_type);
}

// Where no worker has the unit, `matrix` is slower than `rvv`. The caller runs the first worker,
// and an engine that has not pinned it has hardly pinned the others.
Schedule default_schedule(const Target& target, const Shape& shape, const Layout& layout,
                          std::int64_t m, rvvgemm_type x_type) {
  const Kernel& usual = choose_kernel(target, shape, layout, m, x_type);
  const Kernel* const matrix = find_kernel(target, shape.dtype, RVVGEMM_METHOD_MATRIX, x_type);
  const bool pays = matrix != nullptr && m >= matrix->variant.least_rows && m > usual.repeats &&
                    !target.chip.emulated &&
                    target.class_has(target.chip.class_of_worker(0), matrix->variant.unit);
  return schedule_for(target, shape, layout, m, pays ? *matrix : usual);
}

}  // namespace rvvgemm
