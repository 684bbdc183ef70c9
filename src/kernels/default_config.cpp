// `default`: the best without tuning. docs/kernels.md gives the cache rules that it keeps.
#include <algorithm>

#include "catalogue.h"
#include "named_configs.h"
#include "plan.h"

namespace rvvgemm {
namespace {

// A prefill of this many rows reads each weight once.
constexpr int kMb = 64;

// Where no block is reused, a K tile only costs a trip through the partial sums.
constexpr int kStreamingKb = 4096;

// Less work than this takes about as long as waking a thread for it.
constexpr double kMacsPerThread = 1 << 17;

int lanes(const Target& target, int lmul) { return static_cast<int>(target.lanes(lmul)); }

// The LMUL with the most sums for each weight loaded. W4A8's sums take 16 bits, so half the room.
int gemm_lmul(const Target& target, const Shape& shape) {
  if (!target.rvv()) {
    return 2;
  }
  return shape.dtype == RVVGEMM_W4A8 ? 8 : 4;
}

const Family& choose_family(const Target& target, const Shape& shape, const Layout& layout,
                            std::int64_t m, rvvgemm_type x_type) {
  const auto find = [&](rvvgemm_method method) {
    return find_family(target, shape.dtype, method, x_type);
  };
  if (const Family* paired = find(RVVGEMM_METHOD_PAIRED); paired != nullptr && m == 1) {
    return *paired;
  }
  const Family* direct = find(RVVGEMM_METHOD_DIRECT);
  const Family* staged = find(RVVGEMM_METHOD_STAGED);
  if (direct == nullptr) {
    return *staged;
  }
  // Staging pays once a second tile would widen the same weights again, or would find the rows of a
  // transposed block in the same few sets of L1.
  const bool reused = m > max_rows(direct->loop, gemm_lmul(target, shape));
  const bool widens = shape.dtype != RVVGEMM_FP32 && shape.dtype != RVVGEMM_FP16;
  return reused && (widens || layout.format == RVVGEMM_FORMAT_TRANSPOSED) ? *staged : *direct;
}

// The widest tile that holds all the rows, as far as the panel fills it.
int choose_lmul(const Target& target, const Shape& shape, const Layout& layout, std::int64_t m,
                const Family& family) {
  if (m == 1 && family.staged_bytes == 0 && spans_two_panels(target, layout, family.loop)) {
    return 8;
  }
  int lmul = 8;
  while (max_rows(family.loop, lmul / 2) != 0 &&
         (lanes(target, lmul / 2) >= layout.block_n ||
          (m > max_rows(family.loop, lmul) && lmul > gemm_lmul(target, shape)))) {
    lmul /= 2;
  }
  return lmul;
}

int choose_kb(const Shape& shape, const Layout& layout, const Family& family, bool reused) {
  if (!reused) {
    return kStreamingKb;
  }
  const DtypeInfo& dtype = dtype_info(shape.dtype);
  const auto k_in_block = static_cast<int>(
      family.staged_bytes != 0 ? kBlockBytes / family.staged_bytes
                               : kBlockBytes * dtype.k_per_row / type_info(dtype.stored).bytes);
  const int multiple = std::max(8, shape.group_size);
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
  const bool wide = target.rvv() && dtype_info(shape.dtype).quantized;
  const int block_n = lanes(target, wide ? 8 : 4);
  return {std::min(block_n, 128), RVVGEMM_FORMAT_PANELS};
}

Schedule default_schedule(const Target& target, const Shape& shape, const Layout& layout,
                          std::int64_t m, rvvgemm_type x_type) {
  const Family& family = choose_family(target, shape, layout, m, x_type);
  const int lmul = choose_lmul(target, shape, layout, m, family);
  const auto rows = static_cast<int>(std::clamp<std::int64_t>(m, 1, max_rows(family.loop, lmul)));
  const bool reused = family.staged_bytes != 0 || m > rows || lanes(target, lmul) < layout.block_n;
  // Prefetching the next block is measured to pay on x86-64. No one has measured it on a board:
  // tuning there decides.
  const bool prefetches =
      reused && target.isa == Isa::avx2 && layout.format != RVVGEMM_FORMAT_TRANSPOSED;
  return {.method = family.method,
          .tile_rows = rows,
          .lmul = lmul,
          .mb = kMb,
          .kb = choose_kb(shape, layout, family, reused),
          .unroll = target.rvv() ? 8 : 4,
          .prefetch = prefetches ? 16 : 0,
          .threads = choose_threads(target, shape, layout, m)};
}

}  // namespace rvvgemm
