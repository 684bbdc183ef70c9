#include "measure/edge_cases.h"

#include <algorithm>

namespace rvvtune {

std::vector<Config> every_kernel(const Target& target, const Format& format) {
  constexpr int kKb = 32;
  std::vector<Config> configs;
  const int unit =
      rvvgemm::format_of(format.dtype).kb_unit({format.dtype, format.group_size, 1, 1});
  for (const rvvgemm::Kernel* kernel : kernels_for(target, format.dtype, format.x_type)) {
    const rvvgemm::Loop& loop = kernel->loop;
    for (const int lmul : rvvgemm::kLmuls) {
      for (int rows = 1; rows <= loop.max_rows(lmul); ++rows) {
        for (int unroll = 1; unroll <= loop.max_unroll; unroll *= 2) {
          Config config{static_cast<int>(target.lanes(lmul)),
                        RVVGEMM_FORMAT_PANELS,
                        kernel->method,
                        rows,
                        lmul,
                        rows,
                        std::max(kKb, unit),
                        unroll,
                        unroll % 4,
                        1,
                        0};
          configs.push_back(config);
          if (loop.twin && rows == 1 && lmul == 8 && kernel->staged_bytes == 0) {
            config.block_n /= 2;
            configs.push_back(config);
          }
        }
      }
    }
  }
  return configs;
}

std::vector<Problem> edge_problems(const Config& config, const Format& format) {
  std::vector<Problem> problems;
  const int k_unit = rvvgemm::format_of(format.dtype).k_unit();
  for (const int off : {1, -1}) {
    const int whole = off > 0 ? 1 : 2;
    const Layer layer{
        "edge", whole * config.block_n + off, whole * config.kb + off * k_unit, off > 0, 1, false};
    problems.push_back(problem_of(layer, format, whole * config.tile_rows + off, false));
  }
  return problems;
}

}  // namespace rvvtune
