// Issues the prefetches that a tile is given, a burst in each iteration of its loop.
#pragma once

#include "backend/routines.h"
#include "rvv/inlining.h"

namespace rvvgemm::rvv {

class Prefetcher {
 public:
  RVV_INLINE explicit Prefetcher(const Prefetch& lines)
      : lines_(lines), next_(lines.begin), end_(lines.end) {}

  // Unless `twin_offset` is 0, it also asks for the lines of a second panel.
  RVV_INLINE void burst(size_t twin_offset = 0) {
    if (__builtin_expect(next_ < end_, 0)) {
      const std::byte* const stop = next_ + least(lines_.burst, static_cast<size_t>(end_ - next_));
      do {
        __builtin_prefetch(next_);
        if (twin_offset != 0) {
          __builtin_prefetch(next_ + twin_offset);
        }
        next_ += kCacheLine;
      } while (next_ < stop);
    }
  }

 private:
  const Prefetch& lines_;
  const std::byte* next_;
  const std::byte* end_;
};

}  // namespace rvvgemm::rvv
