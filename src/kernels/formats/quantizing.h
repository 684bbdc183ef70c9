// What a format is given to quantise one channel's weights with, and the rules that formats share.
#pragma once

#include <cmath>

#include "formats/format.h"

namespace rvvgemm {

// `out` is the channel's source row, which is zero so far.
struct RowJob {
  const Shape& shape;
  const std::byte* in;
  rvvgemm_type in_type;
  std::byte* out;
  float* scales;  // the channel's, or null

  [[nodiscard]] std::size_t k() const { return static_cast<std::size_t>(shape.k); }
  [[nodiscard]] float weight(std::size_t k) const {
    return static_cast<float>(element_value(in, in_type, k));
  }
  // The first weight of [begin, end) that has the largest magnitude.
  [[nodiscard]] float extreme(std::size_t begin, std::size_t end) const {
    float found = 0;
    for (std::size_t k = begin; k < end; ++k) {
      const float value = weight(k);
      found = std::abs(value) > std::abs(found) ? value : found;
    }
    return found;
  }
};

// Each group's largest magnitude becomes `Largest`, and every weight its nearest level.
template <int Largest>
void quantize_to_nearest(const RowJob& job) {
  const std::size_t group =
      job.shape.group_size > 0 ? static_cast<std::size_t>(job.shape.group_size) : job.k();
  for (std::size_t begin = 0; begin < job.k(); begin += group) {
    const std::size_t end = std::min(job.k(), begin + group);
    const float scale = job.scales[begin / group] = std::abs(job.extreme(begin, end)) / Largest;
    for (std::size_t k = begin; k < end && scale != 0; ++k) {
      store_element(job.out, format_of(job.shape.dtype).stored, k,
                    std::clamp<float>(job.weight(k) / scale, -Largest, Largest));
    }
  }
}

}  // namespace rvvgemm
