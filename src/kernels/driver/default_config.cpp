// `default`: the best without tuning. docs/kernels.md gives the cache rules that it keeps.
#include "driver/named_configs.h"
#include "driver/plan.h"

namespace rvvgemm {
namespace {

// A prefill of this many rows reads each weight once.
constexpr int kMb = 64;

// Where no block is reused, a K tile only costs a trip through the partial sums.
constexpr int kStreamingKb = 4096;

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
  if (const Kernel* paired = find(RVVGEMM_METHOD_PAIRED); paired != nullptr && m == 1) {
    return *paired;
  }
  const Kernel* direct = find(RVVGEMM_METHOD_DIRECT);
  const Kernel* staged = find(RVVGEMM_METHOD_STAGED);
  if (direct == nullptr || staged == nullptr) {
    return direct == nullptr ? *staged : *direct;
  }
  // Staging pays once a second tile would widen the same weights to the activations' width again,
  // or would find the rows of a transposed block in the same few sets of L1.
  const bool reused = m > direct->loop.max_rows(gemm_lmul(direct->loop));
  const bool widens =
      format_of(shape.dtype).bytes_a_weight() < static_cast<double>(direct->loop.operand_bytes());
  return reused && (widens || layout.format == RVVGEMM_FORMAT_TRANSPOSED) ? *staged : *direct;
}

// The widest tile that holds all the rows, as far as the panel fills it.
int choose_lmul(const Target& target, const Layout& layout, std::int64_t m, const Kernel& kernel) {
  if (m == 1 && kernel.staged_bytes == 0 && spans_two_panels(target, layout, kernel.loop)) {
    return 8;
  }
  int lmul = 8;
  while (kernel.loop.max_rows(lmul / 2) != 0 &&
         (lanes(target, lmul / 2) >= layout.block_n ||
          (m > kernel.loop.max_rows(lmul) && lmul > gemm_lmul(kernel.loop)))) {
    lmul /= 2;
  }
  return lmul;
}

// The block that tiles reuse takes half of L1, or less if it is staged.
int choose_kb(const Target& target, const Shape& shape, const Layout& layout, const Kernel& kernel,
              bool reused) {
  if (!reused) {
    return kStreamingKb;
  }
  const WeightFormat& format = format_of(shape.dtype);
  const std::size_t bytes =
      target.caches.l1d_bytes /
      static_cast<std::size_t>(kernel.staged_bytes != 0 ? backend(target).staged_blocks_in_l1 : 2);
  const auto k_in_block =
      static_cast<int>(kernel.staged_bytes != 0 ? bytes / kernel.staged_bytes
                                                : bytes * format.block_k / format.block_bytes);
  const int multiple = format.kb_unit(shape);
  return std::max(1, k_in_block / layout.block_n / multiple) * multiple;
}

int choose_threads(const Target& target, const Shape& shape, const Layout& layout, std::int64_t m) {
  const double macs = static_cast<double>(m) * static_cast<double>(shape.n * shape.k);
  const std::int64_t units =
      (m + kMb - 1) / kMb * ((shape.n + layout.block_n - 1) / layout.block_n);
  const double useful = std::min(macs / kMacsPerThread, static_cast<double>(units));
  return static_cast<int>(std::clamp<double>(useful, 1, std::min(target.threads, kMaxThreads)));
}

}  // namespace

// Floats: a panel is one GEMM tile wide, so a block of 16 KiB is deep in K and read at unit stride,
// and the GEMV spans two panels. Integers are small enough to take the GEMV's width.
Layout default_layout(const Target& target, const Shape& shape) {
  const bool bytes = format_of(shape.dtype).block_bytes == 1;
  const int block_n = lanes(target, bytes ? backend(target).byte_panel_lmul : 4);
  return {std::min(block_n, 128), RVVGEMM_FORMAT_PANELS};
}

Schedule default_schedule(const Target& target, const Shape& shape, const Layout& layout,
                          std::int64_t m, rvvgemm_type x_type) {
  const Kernel& kernel = choose_kernel(target, shape, layout, m, x_type);
  const int lmul = choose_lmul(target, layout, m, kernel);
  const auto rows = static_cast<int>(std::clamp<std::int64_t>(m, 1, kernel.loop.max_rows(lmul)));
  const bool reused = kernel.staged_bytes != 0 || m > rows || lanes(target, lmul) < layout.block_n;
  const bool prefetches = reused && layout.format != RVVGEMM_FORMAT_TRANSPOSED;
  return {.method = kernel.method,
          .tile_rows = rows,
          .lmul = lmul,
          .mb = kMb,
          .kb = choose_kb(target, shape, layout, kernel, reused),
          .unroll = std::min(backend(target).unroll, kernel.loop.max_unroll),
          .prefetch = prefetches ? backend(target).prefetch : 0,
          .threads = choose_threads(target, shape, layout, m)};
}

}  // namespace rvvgemm
