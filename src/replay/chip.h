// The constants of a chip whose cores replay their traces through their L1s, their prefetchers, the
// L2s that they share and the bus, and what that comes to. docs/simulation.md gives the rules.
#pragma once

#include <array>

#include "replay/accesses.h"

namespace rvvtune {

// Rates are in bytes a cycle, and times in cycles.
struct ChipSpec {
  std::size_t cores;
  std::size_t cores_per_l2;
  std::size_t l1_bytes;
  std::size_t l1_ways;
  std::size_t l2_bytes;
  std::size_t l2_ways;
  double l2_latency;  // both beyond that of L1
  double dram_latency;
  double l2_rate;  // for one core alone
  double l2_cluster_rate;
  double dram_cluster_rate;
  double dram_rate;
  double sustained_dram_share;   // of both rates of DRAM
  double scattered_line_cost;    // on the bus, in lines of a stream
  double interleaved_line_cost;  // likewise, after a refill for another stream
  double refill_cycles;          // that a core loses to each line that enters its L1
  std::size_t misses_in_flight;
  std::size_t prefetcher_streams;
  std::size_t lines_before_prefetcher;
  std::size_t longest_stride_lines;
  double lost_prefetch_share;      // of a stream's lines, where other loads come between them
  double software_prefetch_share;  // of the hints, those that are followed
  std::uint32_t eviction_seed = 1;

  bool operator==(const ChipSpec&) const = default;
};

// Lines, at one level of the caches.
struct LevelTraffic {
  double accesses = 0;
  double misses = 0;      // that a load or a strided store waited for
  double prefetched = 0;  // brought in ahead of use
  double written = 0;     // to the level below
};

// What some of a core's paths came to.
struct Tally {
  double instructions = 0;
  double vector_instructions = 0;
  double hints = 0;  // to prefetch
  double pipeline_cycles = 0;
  double path_cycles = 0;
  double refill_cycles = 0;
  double l2_wait_cycles = 0;
  double dram_wait_cycles = 0;
  double store_wait_cycles = 0;
  double bus_lines = 0;  // each by its cost
  LevelTraffic l1;
  LevelTraffic l2;

  [[nodiscard]] double stall_cycles() const {
    return refill_cycles + l2_wait_cycles + dram_wait_cycles + store_wait_cycles;
  }
  [[nodiscard]] double cycles() const { return path_cycles + stall_cycles(); }
  void add(const Tally& other, double times = 1);
};

using PartTallies = std::array<Tally, kParts>;

Tally sum_of(const PartTallies& parts);

void add_parts(PartTallies& parts, const PartTallies& others, double times = 1);

}  // namespace rvvtune
