#include "measure/ring.h"

#include <algorithm>
#include <utility>

#include "cpu/rounding.h"

namespace rvvtune {
namespace {

constexpr std::size_t kMostSlabs = 4;

// An odd number of lines, so that the pieces do not all fall on the same cache sets.
std::size_t spaced(std::size_t bytes) {
  return (rvvgemm::ceil_div(bytes, rvvgemm::kCacheLine) | 1U) * rvvgemm::kCacheLine;
}

std::size_t pieces_for(std::size_t largest, std::size_t total) {
  return std::max<std::size_t>(1, rvvgemm::ceil_div(total, spaced(largest)));
}

}  // namespace

Ring::Ring(std::size_t largest, std::size_t total, rvvgemm_type type, Role role)
    : rotates_(total != 0) {
  const std::size_t slabs = std::min(kMostSlabs, pieces_for(largest, total));
  for (std::size_t slab = 0; slab < slabs; ++slab) {
    slabs_.push_back({Pages(bytes_for(largest, total) / slabs)});
    fill_random(slabs_.back().pages.span(), type, role, slab);
  }
}

std::size_t Ring::bytes_for(std::size_t largest, std::size_t total) {
  const std::size_t pieces = pieces_for(largest, total);
  return rvvgemm::round_up(pieces, std::min(kMostSlabs, pieces)) * spaced(largest);
}

const std::byte* Ring::take(std::size_t bytes) {
  Slab& slab = slabs_[turn_++ % slabs_.size()];
  if (!rotates_ || slab.next + bytes > slab.pages.size()) {
    slab.next = 0;
  }
  return slab.pages.data() + std::exchange(slab.next, slab.next + spaced(bytes));
}

}  // namespace rvvtune
