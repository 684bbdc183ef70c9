#include "machine/latency.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "cpu/rounding.h"
#include "machine/stopwatch.h"

namespace rvvtune {
namespace {

using rvvgemm::kCacheLine;

// GCC drops the call of a function that only prefetches, so this must be inlined.
[[gnu::always_inline]] inline void hint(const void* line) {
#if defined(__riscv)
  // prefetch.r, in its encoding as a base instruction: the tool is built without Zicbop.
  asm volatile("ori zero, %0, 1" : : "r"(line));
#else
  __builtin_prefetch(line);
#endif
}

}  // namespace

double clock_ghz() {
  constexpr int kRounds = 20'000;
  constexpr int kChain = 64;
  std::uint64_t sum = 0;
  std::uint64_t step = 1;
  asm volatile("" : "+r"(step));  // some cores add a small constant in no time
  const Stopwatch watch;
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 64
    for (int link = 0; link < kChain; ++link) {
      sum += step;
      asm volatile("" : "+r"(sum));
    }
  }
  return kRounds * kChain / watch.ns();
}

PointerChase::PointerChase(std::size_t bytes) : memory_(bytes), order_(bytes / kCacheLine) {
  std::iota(order_.begin(), order_.end(), 0);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): any fixed order will do.
  std::ranges::shuffle(order_, std::mt19937(1));
  for (std::size_t place = 0; place < order_.size(); ++place) {
    const std::byte* const next = memory_.data() + order_[(place + 1) % order_.size()] * kCacheLine;
    std::memcpy(memory_.data() + order_[place] * kCacheLine, static_cast<const void*>(&next),
                sizeof next);
  }
}

double PointerChase::ns_a_load(std::size_t loads, bool hinted) {
  constexpr std::size_t kAhead = 16;
  const std::byte* const base = memory_.data();
  const void* at = base + order_[place_] * kCacheLine;
  const auto follow = [&at] { at = *static_cast<const void* const volatile*>(at); };
  std::size_t ahead = (place_ + kAhead) % order_.size();
  const Stopwatch watch;
  if (hinted) {
    for (std::size_t load = 0; load < loads; ++load, follow()) {
      hint(base + order_[ahead] * kCacheLine);
      ahead = ahead + 1 == order_.size() ? 0 : ahead + 1;
    }
  } else {
#pragma GCC unroll 8
    for (std::size_t load = 0; load < loads; ++load) {
      follow();
    }
  }
  const double ns = watch.ns();
  place_ = (place_ + loads) % order_.size();
  return ns / static_cast<double>(loads);
}

}  // namespace rvvtune
