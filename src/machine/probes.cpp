#include "machine/probes.h"

#include <omp.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "cpu/rounding.h"
#include "driver/backends.h"
#include "machine/stopwatch.h"
#include "workload/operands.h"

namespace rvvtune {
namespace {

using rvvgemm::kCacheLine;

// The rate at which the crew does work(worker), which gives how much it did.
double rate_of(const Crew& crew, const std::function<double(std::size_t)>& work) {
  const int threads = crew.threads;
  crew.team.get_ready(crew.placement, threads);
  double done = 0;
  const Stopwatch watch;
  if (threads == 1) {
    done = work(0);
  } else {
#pragma omp parallel default(none) shared(work, threads) reduction(+ : done)
    for (int worker = omp_get_thread_num(); worker < threads; worker += omp_get_num_threads()) {
      done += work(static_cast<std::size_t>(worker));
    }
  }
  return done / watch.ns();
}

// Reports of different builds are compared by the rates of these two, so they must not change. They
// are aligned so that their place in the program cannot change them either.
[[gnu::aligned(64)]] double work_in_l1(std::size_t /*worker*/) {
  constexpr std::size_t kUpdateRounds = 10'000;
  constexpr std::size_t kLoadRounds = 1'500;
  alignas(64) std::array<volatile std::uint64_t, 8> updated{};
  alignas(64) std::array<volatile std::uint64_t, 64> loaded{};
  for (std::size_t round = 0; round < kUpdateRounds; ++round) {
#pragma GCC unroll 8
    for (volatile std::uint64_t& word : updated) {
      word = word + round;
    }
  }
  for (std::size_t round = 0; round < kLoadRounds; ++round) {
#pragma GCC unroll 64
    for (const volatile std::uint64_t& word : loaded) {
      [[maybe_unused]] const std::uint64_t read = word;
    }
  }
  return static_cast<double>(kUpdateRounds * updated.size() + kLoadRounds * loaded.size());
}

// A scalar tile of 2 x 4 sums, fed from L2.
[[gnu::aligned(64)]] double work_from_l2(std::size_t /*worker*/) {
  constexpr std::size_t kRounds = 4;
  constexpr std::size_t kSums = 8;
  static const std::vector<float> kValues(32 << 10);
  const volatile float* const end = kValues.data() + kValues.size();
  std::array<float, kSums> sums{};
  for (std::size_t round = 0; round < kRounds; ++round) {
    for (const volatile float* at = kValues.data(); at != end; at += kSums) {
      const std::array<float, 2> x{at[0], at[1]};
      const std::array<float, 4> w{at[2], at[3], at[4], at[5]};
      sums = {sums[0] + x[0] * w[0], sums[1] + x[0] * w[1], sums[2] + x[0] * w[2],
              sums[3] + x[0] * w[3], sums[4] + x[1] * w[0], sums[5] + x[1] * w[1],
              sums[6] + x[1] * w[2], sums[7] + x[1] * w[3]};
    }
  }
  const float zero = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
  return static_cast<double>(kRounds * kValues.size()) + zero;
}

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

double multiply_rate(const Crew& crew, rvvgemm_dtype dtype, std::size_t rounds) {
  const rvvgemm::Probes& probes = rvvgemm::backend(crew.target).routines->probes;
  return rate_of(crew, [&](std::size_t) { return probes.multiply(dtype, rounds); });
}

double variant_rate(const Crew& crew, const rvvgemm::Variant& variant, rvvgemm_dtype dtype,
                    std::size_t rounds) {
  const rvvgemm::Target target = rvvgemm::this_target();
  const rvvgemm::Probes& probes = rvvgemm::backend(target).routines->probes;
  std::vector<double> rates(static_cast<std::size_t>(crew.threads));
  rate_of(crew, [&](std::size_t worker) {
    const bool fast = target.class_has(target.chip.class_of_worker(worker), variant.unit);
    const Stopwatch watch;
    const double macs = fast ? variant.peak(rounds) : probes.multiply(dtype, rounds);
    return rates[worker] = macs / watch.ns();
  });
  return std::reduce(rates.begin(), rates.end());
}

double read_rate(const Crew& crew, std::span<const std::byte> memory, std::size_t streams,
                 std::size_t rounds) {
  const rvvgemm::Probes& probes = rvvgemm::backend(crew.target).routines->probes;
  const std::size_t share = memory.size() / static_cast<std::size_t>(crew.threads) / kPage * kPage;
  if (share == 0) {
    return 0;
  }
  return rate_of(crew, [&](std::size_t worker) {
    for (std::size_t round = 0; round < rounds; ++round) {
      probes.read(memory.data() + worker * share, share, streams);
    }
    return static_cast<double>(share * rounds);
  });
}

// A busy hyperthread slows each of the three in its own way, and a kernel much as their mean.
double core_rate(const Crew& crew, rvvgemm_dtype dtype) {
  constexpr std::size_t kRounds = 15'000;
  return std::cbrt(rate_of(crew, work_in_l1) * rate_of(crew, work_from_l2) *
                   multiply_rate(crew, dtype, kRounds));
}

double fork_ns(const Crew& crew) {
  return crew.threads == 1 ? 0 : crew.threads / rate_of(crew, [](std::size_t) { return 1.0; });
}

double barrier_ns(const Crew& crew) {
  constexpr int kBarriers = 100;
  crew.team.get_ready(crew.placement, crew.threads);
  const Stopwatch watch;
#pragma omp parallel default(none)
  for (int barrier = 0; barrier < kBarriers; ++barrier) {
#pragma omp barrier
  }
  return watch.ns() / kBarriers;
}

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

[[gnu::always_inline]] inline std::byte* PointerChase::line_at(std::size_t place) const {
  return memory_.data() + static_cast<std::size_t>(order_[place]) * kCacheLine;
}

PointerChase::PointerChase(std::size_t bytes)
    : memory_(bytes), order_(random_permutation(static_cast<std::int64_t>(bytes / kCacheLine), 1)) {
  for (std::size_t place = 0; place < order_.size(); ++place) {
    const std::byte* const next = line_at((place + 1) % order_.size());
    std::memcpy(line_at(place), static_cast<const void*>(&next), sizeof next);
  }
}

double PointerChase::ns_a_load(std::size_t loads, bool hinted) {
  constexpr std::size_t kAhead = 16;
  const void* at = line_at(place_);
  const auto follow = [&at] { at = *static_cast<const void* const volatile*>(at); };
  std::size_t ahead = (place_ + kAhead) % order_.size();
  const Stopwatch watch;
  if (hinted) {
    for (std::size_t load = 0; load < loads; ++load, follow()) {
      hint(line_at(ahead));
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
