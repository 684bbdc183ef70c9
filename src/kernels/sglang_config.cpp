// `sglang`: the tiling of SGLang's RVV kernels (ChenTim1011/sglang, commit 3f300858e).
#include <algorithm>

#include "catalogue.h"
#include "named_configs.h"
#include "plan.h"

namespace rvvgemm {
namespace {

constexpr int kTileRows = 4;

void choose_tile(const Shape& shape, std::int64_t m, Schedule& schedule) {
  if (shape.dtype == RVVGEMM_W4A8) {
    const bool pairs = m >= 16 || m < kTileRows;
    schedule.tile_rows = std::min(schedule.tile_rows, pairs ? 2 : kTileRows);
    schedule.lmul = pairs ? 8 : 4;
    schedule.unroll = 1;
  } else if (m <= 1) {
    schedule.lmul = 8;
    schedule.unroll = shape.dtype == RVVGEMM_FP32 ? 2 : 4;
  } else {
    schedule.lmul = 4;
    schedule.unroll = m < kTileRows && shape.dtype != RVVGEMM_W8A8 ? 4 : 2;
  }
}

}  // namespace

int sglang_kb(const Target& target, const Shape& shape, int l1_kib) {
  if (shape.dtype == RVVGEMM_W4A8) {
    return kMaxKb;  // only the groups divide its K
  }
  const auto bytes = static_cast<int>(type_info(dtype_info(shape.dtype).stored).bytes);
  return std::clamp(l1_kib * 1024 / target.vlen * 4 / bytes / 8 * 8, 8, kMaxKb);
}

Layout sglang_layout(const Target& target, const Shape& /*shape*/) {
  return {target.vlen / 4, RVVGEMM_FORMAT_SGLANG};
}

Schedule sglang_schedule(const Target& target, const Shape& shape, const Layout& layout,
                         std::int64_t m, rvvgemm_type x_type) {
  Schedule schedule{.method = RVVGEMM_METHOD_PLAIN,
                    .tile_rows = static_cast<int>(std::clamp<std::int64_t>(m, 1, kTileRows)),
                    .lmul = 0,
                    .mb = 0,
                    .kb = sglang_kb(target, shape, kSglangL1Kib),
                    .unroll = 0,
                    .prefetch = 0,  // its build leaves out Zicbop
                    .threads = std::min(target.threads, kMaxThreads)};
  choose_tile(shape, m, schedule);
  // Its threads split (row tile, block) pairs, or whole blocks for W8A8 and short W4A8 batches.
  const bool whole_blocks = shape.dtype == RVVGEMM_W8A8 || (shape.dtype == RVVGEMM_W4A8 && m < 16);
  schedule.mb = whole_blocks ? kMaxMb : schedule.tile_rows;

  // Where its instructions do not exist, the nearest of our kernels takes its tiling.
  if (find_family(target, shape.dtype, schedule.method, x_type) == nullptr) {
    const Schedule ours = default_schedule(target, shape, layout, schedule.tile_rows, x_type);
    const Loop loop = find_family(target, shape.dtype, ours.method, x_type)->loop;
    schedule.method = ours.method;
    schedule.kb = shape.dtype == RVVGEMM_W4A8 ? shape.group_size : schedule.kb;
    while (max_rows(loop, schedule.lmul) < schedule.tile_rows) {
      schedule.lmul /= 2;
    }
  }
  return schedule;
}

}  // namespace rvvgemm
