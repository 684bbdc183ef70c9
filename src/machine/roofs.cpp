#include "machine/roofs.h"

#include <omp.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "dtype.h"
#include "machine/pages.h"
#include "machine/statistics.h"
#include "machine/stopwatch.h"
#include "routines.h"

namespace rvvtune {
namespace {

constexpr std::size_t kPeakRounds = 100'000;
constexpr std::array<std::size_t, 3> kStreamCounts{1, 2, 4};
constexpr std::size_t kPage = 4096;

// The rate at which `threads` workers do work(worker), which gives how much it did.
double rate_of(Team& team, int threads, const std::function<double(std::size_t)>& work) {
  team.get_ready(Placement::spread, threads);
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

Json rates_json(const Rates& rates) {
  Json json = Json::object();
  for (const auto& [threads, rate] : rates) {
    json[std::to_string(threads)] = rate;
  }
  return json;
}

}  // namespace

std::size_t cold_bytes(const Topology& topology) {
  constexpr std::size_t kUnknownCache = std::size_t{32} << 20;
  constexpr std::size_t kLeast = std::size_t{8} << 20;
  // Three times, since a cache that does not evict the oldest line keeps part of a loop through
  // two.
  return std::max(kLeast,
                  3 * (topology.last_level_bytes != 0 ? topology.last_level_bytes : kUnknownCache));
}

Roofs measure_roofs(const Machine& machine, Team& team, std::span<const rvvgemm_dtype> dtypes,
                    std::span<const int> threads, double seconds) {
  const Stopwatch watch;
  const rvvgemm::Probes& probes = rvvgemm::backend(machine.target).probes;
  const Pages memory(cold_bytes(machine.topology));
  // A hypervisor may keep equal pages as one, so each gets its own number.
  for (std::size_t offset = 0; offset + kPage <= memory.size(); offset += kPage) {
    std::memcpy(memory.data() + offset, &offset, sizeof offset);
  }
  std::map<std::pair<int, std::size_t>, std::vector<double>> reads;  // by threads and streams
  std::map<std::pair<rvvgemm_dtype, int>, std::vector<double>> products;
  do {
    for (const int count : threads) {
      const std::size_t share = memory.size() / static_cast<std::size_t>(count) / kPage * kPage;
      for (const std::size_t streams : kStreamCounts) {
        reads[{count, streams}].push_back(rate_of(team, count, [&](std::size_t worker) {
          probes.read(memory.data() + worker * share, share, streams);
          return static_cast<double>(share);
        }));
      }
      for (const rvvgemm_dtype dtype : dtypes) {
        products[{dtype, count}].push_back(
            rate_of(team, count, [&](std::size_t) { return probes.multiply(dtype, kPeakRounds); }));
      }
    }
  } while (watch.seconds() < seconds);

  Roofs roofs;
  for (const auto& [key, rates] : reads) {
    roofs.bytes_per_ns[key.first] = std::max(roofs.bytes_per_ns[key.first], median(rates));
  }
  for (const auto& [key, rates] : products) {
    roofs.macs_per_ns[key.first][key.second] = median(rates);
  }
  return roofs;
}

Json roofs_json(const Roofs& roofs) {
  Json peaks = Json::object();
  for (const auto& [dtype, rates] : roofs.macs_per_ns) {
    peaks[rvvgemm::dtype_info(dtype).name] = rates_json(rates);
  }
  return {{"peak_gmacs", peaks}, {"read_gbs", rates_json(roofs.bytes_per_ns)}};
}

}  // namespace rvvtune
