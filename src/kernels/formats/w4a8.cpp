// int4 weights with a scale for each group. A byte holds an even k in its low nibble and the next k
// in its high one. In SGLang's layout, each group opens with a byte: the panel's count of channels.
#include "formats/packing.h"

namespace rvvgemm {
namespace {

constexpr std::array kGroupSizes{32, 64, kMaxGroupSize};

SglangTiling sglang_tiling(int m) {
  const bool pairs = m >= 16 || m < 4;
  return {std::min(m, pairs ? 2 : 4), pairs ? 8 : 4, 1, m < 16};
}

void pack_panel(const PanelJob& job) {
  const auto rows = static_cast<std::size_t>(job.shape.group_size / 2);
  for (std::size_t group = 0; group < job.geometry.groups; ++group) {
    std::byte* const out = job.out + group * job.geometry.group_stride;
    std::fill_n(out, job.geometry.group_header, static_cast<std::byte>(job.channels));
    pack_rows(job, group * rows, rows, out + job.geometry.group_header);
  }
}

double decode(const Shape& shape, const rvvgemm_source& source, std::size_t n, std::size_t k) {
  return source.scales[n * groups_of(shape) + k / static_cast<std::size_t>(shape.group_size)] *
         element_value(source.data, source.type,
                       2 * n * static_cast<std::size_t>(source.stride) + k);
}

}  // namespace

extern constinit const WeightFormat kW4a8{.name = "w4a8",
                                          .id = RVVGEMM_W4A8,
                                          .stored = RVVGEMM_TYPE_INT4,
                                          .block_k = 2,
                                          .has_scales = true,
                                          .group_sizes = kGroupSizes,
                                          .takes_permutation = true,
                                          .quantizer = kByGroup,
                                          .sglang_group_header = 1,
                                          .sglang_tiling = sglang_tiling,
                                          .pack_panel = pack_panel,
                                          .decode = decode};

}  // namespace rvvgemm
