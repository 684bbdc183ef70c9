// int4 weights with a scale for each group. A byte holds an even k in its low nibble and the next k
// in its high one. In SGLang's layout, each group opens with a byte: the panel's count of channels.
//
// With zero points, the source's nibbles are unsigned. Packed, they are less 8, so that both
// formats have the same nibbles, and each group opens with a row of int8: 8 less each channel's
// zero point.
#include "formats/packing.h"
#include "formats/quantizing.h"

namespace rvvgemm {
namespace {

constexpr std::array kGroupSizes{32, 64, 128, 256, kWholeChannel};

SglangTiling sglang_tiling(int m) {
  const bool pairs = m >= 16 || m < 4;
  return {std::min(m, pairs ? 2 : 4), pairs ? 8 : 4, 1, m < 16};
}

// Calls pack(k, group_k, out) with the first k, the length and the place of each group.
void for_each_group(const PanelJob& job, const auto& pack) {
  const auto group_k = static_cast<std::size_t>(format_of(job.shape.dtype).group_k(job.shape));
  std::byte* out = job.out;
  for (std::size_t k = 0; k < static_cast<std::size_t>(job.shape.k); k += group_k) {
    pack(k, group_k, out);
    out += job.geometry.group_stride;
  }
}

void pack_signed(const PanelJob& job) {
  for_each_group(job, [&job](std::size_t k, std::size_t group_k, std::byte* out) {
    std::fill_n(out, job.geometry.group_header, static_cast<std::byte>(job.channels));
    pack_rows(job, k / 2, group_k / 2, out + job.geometry.group_header);
  });
}

void pack_with_zero_points(const PanelJob& job) {
  std::array<std::uint8_t, kMaxGroupSize / 2> flips{};
  flips.fill(0x88);
  for_each_group(job, [&](std::size_t k, std::size_t group_k, std::byte* out) {
    const std::uint8_t* const zeros = job.zero_points + group_at(job.shape, k);
    for (std::size_t lane = 0; lane < job.channels; ++lane) {
      out[lane] = static_cast<std::byte>(8 - zeros[lane * job.geometry.groups]);
    }
    pack_rows(job, k / 2, group_k / 2, out + job.geometry.group_header, flips.data());
  });
}

double decode(const Shape& shape, const Source& source, std::size_t n, std::size_t k) {
  const std::size_t group = n * groups_of(shape) + group_at(shape, k);
  const double level =
      element_value(source.data, source.type, 2 * n * static_cast<std::size_t>(source.stride) + k);
  return source.scales[group] *
         (level - (source.zero_points == nullptr ? 0 : source.zero_points[group]));
}

}  // namespace

extern constinit const WeightFormat kW4a8{.name = "w4a8",
                                          .id = RVVGEMM_W4A8,
                                          .stored = RVVGEMM_TYPE_INT4,
                                          .block_k = 2,
                                          .has_scales = true,
                                          .group_sizes = kGroupSizes,
                                          .takes_permutation = true,
                                          .quantizes_x = true,
                                          .sglang_group_header = 1,
                                          .sglang_tiling = sglang_tiling,
                                          .pack_panel = pack_signed,
                                          .decode = decode,
                                          .quantize_row = quantize_to_nearest<7>};

extern constinit const WeightFormat kW4a8Zp{.name = "w4a8_zp",
                                            .id = RVVGEMM_W4A8_ZP,
                                            .stored = RVVGEMM_TYPE_UINT4,
                                            .block_k = 2,
                                            .has_scales = true,
                                            .group_sizes = kGroupSizes,
                                            .has_zero_points = true,
                                            .takes_permutation = true,
                                            .quantizes_x = true,
                                            .pack_panel = pack_with_zero_points,
                                            .decode = decode};

}  // namespace rvvgemm
