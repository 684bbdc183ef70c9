// Short, fixed loops that tell how fast the machine is just now.
#pragma once

#include <cstddef>
#include <span>

#include "backend/kernel.h"
#include "machine/pages.h"
#include "machine/team.h"
#include "rvvgemm.h"

namespace rvvtune {

// The threads that run a probe.
struct Crew {
  const rvvgemm::Target& target;
  Team& team;
  Placement placement;
  int threads;
};

// MACs a nanosecond, on registers alone.
double multiply_rate(const Crew& crew, rvvgemm_dtype dtype, std::size_t rounds);

// The same with a variant, in the workers whose class has its unit: the sum of each worker's own
// rate.
double variant_rate(const Crew& crew, const rvvgemm::Variant& variant, rvvgemm_dtype dtype,
                    std::size_t rounds);

// Bytes a nanosecond. Each thread reads whole pages, so it is 0 if there are too few.
double read_rate(const Crew& crew, std::span<const std::byte> memory, std::size_t streams,
                 std::size_t rounds = 1);

// The cores' speed on a mix of loops, in no unit: only a ratio of two means anything.
double core_rate(const Crew& crew, rvvgemm_dtype dtype);

// To start and join threads that are awake: it tells how far apart their cores are. 0 for one.
double fork_ns(const Crew& crew);

// For the whole team to pass a barrier.
double barrier_ns(const Crew& crew);

// By additions that each wait for the one before, and take one cycle. It needs no counter.
double clock_ghz();

// Every cache line of a buffer holds the address of the next, in an order that no prefetcher can
// guess.
class PointerChase {
 public:
  explicit PointerChase(std::size_t bytes);

  // The time of a load, from the next `loads` of them. With `hinted`, a prefetch instruction names
  // each line well before it is needed.
  double ns_a_load(std::size_t loads, bool hinted);

 private:
  [[nodiscard]] std::byte* line_at(std::size_t place) const;

  Pages memory_;
  std::vector<std::int32_t> order_;  // of the lines
  std::size_t place_ = 0;
};

}  // namespace rvvtune
