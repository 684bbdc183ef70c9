#include "machine/probes.h"

#include <omp.h>

#include <array>
#include <cstdint>
#include <functional>

#include "machine/pages.h"
#include "machine/stopwatch.h"
#include "routines.h"

namespace rvvtune {
namespace {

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

// Reports of different builds are compared by this function's rate, so it must not change. It is
// aligned so that its place in the program cannot change it either. The loads suffer more from a
// busy hyperthread than the kernels do, and the updates less.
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

}  // namespace

double multiply_rate(const Crew& crew, rvvgemm_dtype dtype) {
  constexpr std::size_t kRounds = 100'000;
  const rvvgemm::Probes& probes = rvvgemm::backend(crew.target).probes;
  return rate_of(crew, [&](std::size_t) { return probes.multiply(dtype, kRounds); });
}

double read_rate(const Crew& crew, std::span<const std::byte> memory, std::size_t streams) {
  const rvvgemm::Probes& probes = rvvgemm::backend(crew.target).probes;
  const std::size_t share = memory.size() / static_cast<std::size_t>(crew.threads) / kPage * kPage;
  if (share == 0) {
    return 0;
  }
  return rate_of(crew, [&](std::size_t worker) {
    probes.read(memory.data() + worker * share, share, streams);
    return static_cast<double>(share);
  });
}

double core_rate(const Crew& crew) { return rate_of(crew, work_in_l1); }

double fork_ns(const Crew& crew) {
  return crew.threads == 1 ? 0 : crew.threads / rate_of(crew, [](std::size_t) { return 1.0; });
}

}  // namespace rvvtune
