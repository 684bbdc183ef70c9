#include "simulate/constants.h"

#include <cmath>

namespace rvvtune {

Constants constants_of(const Board& board) {
  const auto within = [&board](const char* name, double least, double most) {
    const auto found = board.model.find(name);
    if (found == board.model.end()) {
      throw InputError("{}: model.{} is missing; rvvgemm-tune calibrate writes a whole profile",
                       board.origin, name);
    }
    if (const double value = found->second.value; value < least || value > most) {
      throw InputError("{}: model.{} is {}, and must be from {} to {}", board.origin, name, value,
                       least, most);
    }
    return found->second.value;
  };
  const auto rate = [&](const char* name) { return within(name, 1e-3, 1e4); };
  const auto cycles = [&](const char* name) { return within(name, 0, 1e9); };
  const auto latency = [&](const char* name) { return within(name, 1, 1e5); };
  const auto count = [&](const char* name) {
    return static_cast<std::size_t>(std::lround(within(name, 1, 64)));
  };
  const double l2_latency = latency("l2_latency_cycles");
  return {.vlen = static_cast<std::size_t>(board.vlen),
          .cycles_per_ns = rate("cycles_per_ns"),
          .macs_per_cycle = rate("macs_per_cycle"),
          .int16_macs_per_cycle = rate("int16_macs_per_cycle"),
          .unit_macs_per_cycle = board.unit_cores != 0 ? rate(kUnitRate) : 0,
          .issue = {.register_load_cycles = board.vlen / 8.0 / rate("l1_bytes_per_cycle"),
                    .vector_load_start_cycles = cycles("vector_load_start_cycles"),
                    .scalar_load_cycles = cycles("scalar_load_cycles"),
                    .early_load_share = within("early_load_share", 0, 1),
                    .loop_cycles = cycles("loop_cycles")},
          .chip = {.cores = static_cast<std::size_t>(board.cores),
                   .cores_per_l2 = board.caches.cores_per_l2,
                   .l1_bytes = board.caches.l1d_bytes,
                   .l1_ways = board.l1d_ways,
                   .l2_bytes = board.caches.l2_bytes,
                   .l2_ways = board.l2_ways,
                   .l2_latency = l2_latency,
                   .dram_latency = within("dram_latency_cycles", l2_latency, 1e5),
                   .l2_rate = rate("l2_bytes_per_cycle"),
                   .l2_cluster_rate = rate("l2_cluster_bytes_per_cycle"),
                   .dram_cluster_rate = rate("dram_cluster_bytes_per_cycle"),
                   .dram_rate = rate("dram_bytes_per_cycle"),
                   .sustained_dram_share = within("sustained_dram_share", 0.01, 1),
                   .scattered_line_cost = within("scattered_line_cost", 1, 100),
                   .interleaved_line_cost = within("interleaved_line_cost", 1, 100),
                   .refill_cycles = cycles("refill_cycles"),
                   .misses_in_flight = count("misses_in_flight"),
                   .prefetcher_streams = count("prefetcher_streams"),
                   .lines_before_prefetcher = count("lines_before_prefetcher"),
                   .longest_stride_lines = count("longest_stride_lines"),
                   .lost_prefetch_share = within("lost_prefetch_share", 0, 1),
                   .software_prefetch_share = within("software_prefetch_share", 0, 1)},
          .fork_cycles = cycles("fork_cycles"),
          .barrier_cycles = cycles("barrier_cycles"),
          .cycles_per_worker = cycles("cycles_per_worker")};
}

std::vector<Variation> variations_of(const Board& board) {
  std::vector<Variation> variations;
  for (const auto& [name, constant] : board.model) {
    for (const double end : constant.range) {
      Board varied = board;
      varied.model[name].value = end;
      variations.push_back({name, constants_of(varied)});
    }
  }
  return variations;
}

}  // namespace rvvtune
