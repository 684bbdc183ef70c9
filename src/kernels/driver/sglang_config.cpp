// `sglang`: the tiling of SGLang's RVV kernels (ChenTim1011/sglang, commit 3f300858e).
#include "driver/named_configs.h"
#include "driver/plan.h"

namespace rvvgemm {

int sglang_kb(const Target& target, const Shape& shape, int l1_kib) {
  if (shape.group_size != 0) {
    return kMaxKb;  // only the groups divide its K
  }
  const WeightFormat& format = format_of(shape.dtype);
  const int unit = format.kb_unit(shape);
  return std::clamp(
      l1_kib * 1024 / target.vlen * 4 / static_cast<int>(format.block_bytes) / unit * unit, unit,
      kMaxKb);
}

Layout sglang_layout(const Target& target, const Shape& /*shape*/) {
  return {target.vlen / 4, RVVGEMM_FORMAT_SGLANG};
}

Schedule sglang_schedule(const Target& target, const Shape& shape, const Layout& layout,
                         std::int64_t m, rvvgemm_type x_type) {
  const auto tiling_of = format_of(shape.dtype).sglang_tiling;
  if (tiling_of == nullptr) {
    return rvv_schedule(target, shape, layout, m, x_type);
  }
  const SglangTiling tiling = tiling_of(static_cast<int>(std::max<std::int64_t>(m, 1)));
  Schedule schedule{.method = RVVGEMM_METHOD_PLAIN,
                    .tile_rows = tiling.tile_rows,
                    .lmul = tiling.lmul,
                    .mb = tiling.whole_panels ? kMaxMb : tiling.tile_rows,
                    .kb = sglang_kb(target, shape, kSglangL1Kib),
                    .unroll = tiling.unroll,
                    .prefetch = 0,  // its build leaves out Zicbop
                    .threads = std::min(target.threads, kMaxThreads)};

  // Where its instructions do not exist, the nearest of our kernels takes its tiling.
  if (find_kernel(target, shape.dtype, schedule.method, x_type) == nullptr) {
    const Schedule ours = rvv_schedule(target, shape, layout, schedule.tile_rows, x_type);
    const Loop& loop = find_kernel(target, shape.dtype, ours.method, x_type)->loop;
    schedule.method = ours.method;
    schedule.kb = shape.group_size != 0 ? format_of(shape.dtype).group_k(shape) : schedule.kb;
    while (loop.max_rows(schedule.lmul) < schedule.tile_rows) {
      schedule.lmul /= 2;
    }
  }
  return schedule;
}

}  // namespace rvvgemm
