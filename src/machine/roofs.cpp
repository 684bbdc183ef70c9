#include "machine/roofs.h"

#include <algorithm>

#include "driver/backends.h"
#include "machine/pages.h"
#include "machine/probes.h"
#include "machine/statistics.h"
#include "machine/stopwatch.h"

namespace rvvtune {
namespace {

constexpr std::size_t kPeakRounds = 100'000;
constexpr std::array<std::size_t, 3> kStreamCounts{1, 2, 4};

}  // namespace

std::size_t cold_bytes(const Topology& topology) {
  constexpr std::size_t kUnknownCache = std::size_t{32} << 20;
  constexpr std::size_t kLeast = std::size_t{8} << 20;
  // A cache that does not evict the oldest line keeps part of a loop through twice its size.
  return std::max(kLeast,
                  3 * (topology.last_level_bytes != 0 ? topology.last_level_bytes : kUnknownCache));
}

Roofs measure_roofs(const Machine& machine, Team& team, std::span<const rvvgemm_dtype> dtypes,
                    std::span<const int> threads, double seconds) {
  const Stopwatch watch;
  const Pages memory(cold_bytes(machine.topology));
  memory.make_distinct();
  std::map<std::pair<int, std::size_t>, std::vector<double>> reads;  // by threads and streams
  std::map<std::pair<rvvgemm_dtype, int>, std::vector<double>> products;
  do {
    for (const int count : threads) {
      const Crew crew{machine.target, team, Placement::spread, count};
      for (const std::size_t streams : kStreamCounts) {
        reads[{count, streams}].push_back(read_rate(crew, memory.span(), streams));
      }
      for (const rvvgemm_dtype dtype : dtypes) {
        const rvvgemm::Variant* const variant = rvvgemm::find_variant(machine.target, dtype);
        products[{dtype, count}].push_back(
            variant != nullptr ? variant_rate({machine.target, team, Placement::compact, count},
                                              *variant, dtype, kPeakRounds)
                               : multiply_rate(crew, dtype, kPeakRounds));
      }
    }
  } while (watch.seconds() < seconds);

  Roofs roofs;
  for (const auto& [key, rates] : reads) {
    roofs.bytes_per_ns[key.first] = std::max(roofs.bytes_per_ns[key.first], median(rates));
  }
  for (const auto& [key, rates] : products) {
    roofs.macs_per_ns[rvvgemm::format_of(key.first).name][key.second] = median(rates);
  }
  return roofs;
}

}  // namespace rvvtune
