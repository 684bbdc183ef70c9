#include "measure/calibration.h"

#include <bit>

#include "machine/memory.h"
#include "machine/probes.h"
#include "machine/statistics.h"
#include "machine/stopwatch.h"
#include "measure/rig.h"

namespace rvvtune {
namespace {

struct Figure {
  const char* name;
  double* median;
  std::function<double()> sample;
  std::vector<double> samples = {};
};

// The figures take turns, so that a slow spell of the machine falls on all of them alike. The first
// sample of a turn only fills the caches.
void sample_in_turns(std::vector<Figure>& figures, double seconds,
                     const std::function<void(const char*, double)>& progress) {
  constexpr double kTurnsEach = 10;
  const double turn_seconds = seconds / kTurnsEach / static_cast<double>(figures.size());
  const Stopwatch watch;
  do {
    for (Figure& figure : figures) {
      progress(figure.name, std::min(1.0, watch.seconds() / seconds));
      const Stopwatch turn;
      figure.sample();
      do {
        figure.samples.push_back(figure.sample());
      } while (turn.seconds() < turn_seconds);
    }
  } while (watch.seconds() < seconds);
  for (const Figure& figure : figures) {
    *figure.median = median(figure.samples);
  }
}

}  // namespace

Calibration calibrate(const Machine& machine, double seconds,
                      const std::function<void(const char*, double)>& progress) {
  constexpr std::size_t kLeastDramBytes = std::size_t{32} << 20;
  constexpr std::size_t kLoads = 20'000;
  constexpr std::size_t kRounds = 20'000;
  const int threads = machine.target.threads;
  const int cluster = std::min(threads, static_cast<int>(machine.topology.clusters[0].size()));
  const rvvgemm::Caches& caches = machine.target.caches;
  // QEMU has no caches to get beyond, and reads slowly.
  const std::size_t dram_bytes = machine.emulated
                                     ? std::size_t{2} * caches.l2_bytes
                                     : std::max(kLeastDramBytes, cold_bytes(machine.topology));
  const std::size_t cached_bytes = dram_bytes / 8;  // that one sample reads from a cache
  require_memory(3.2 * static_cast<double>(dram_bytes), "calibrating");

  Team team(machine.topology, threads);
  const auto crew = [&](int count) {
    return Crew{machine.target, team, Placement::compact, count};
  };
  team.get_ready(Placement::compact, threads);
  const Pages memory(dram_bytes);
  memory.make_distinct();
  const auto cached_rate = [&](int count, std::size_t each) {
    const std::size_t bytes = std::max(each, kPage) * static_cast<std::size_t>(count);
    return read_rate(crew(count), memory.span().first(std::min(bytes, dram_bytes)), 1,
                     rvvgemm::ceil_div(cached_bytes, each));
  };
  // Well beyond L1, and yet within L2 when all of its cores hold as much.
  const std::size_t in_l2 =
      caches.l2_bytes * std::size_t{3} / 4 / std::max(4U, caches.cores_per_l2);
  PointerChase l1(caches.l1d_bytes / 4);
  PointerChase l2(2 * in_l2);
  PointerChase dram(dram_bytes);

  // FP32's decode does the least arithmetic for a byte.
  constexpr std::int64_t kDecodeK = 2048;
  const auto weights =
      static_cast<std::int64_t>(std::min(dram_bytes, kLeastDramBytes) / sizeof(float));
  const Problem decode{.n = std::max<std::int64_t>(1, weights / kDecodeK),
                       .k = kDecodeK,
                       .dtype = RVVGEMM_FP32,
                       .x_type = RVVGEMM_TYPE_FP32};
  const Config config = named_config("default", machine.target, decode);
  Rig rig(rig_size_on(machine, decode, config.block_n), team);

  Calibration found;
  std::vector<Figure> figures{
      {"the clock", &found.clock_ghz, clock_ghz},
      {"products", &found.macs_per_ns,
       [&] { return multiply_rate(crew(1), RVVGEMM_FP32, kRounds); }},
      {"products", &found.int16_macs_per_ns,
       [&] { return multiply_rate(crew(1), RVVGEMM_W4A8, kRounds); }},
      {"latencies", &found.l1_latency_ns, [&] { return l1.ns_a_load(kLoads, false); }},
      {"latencies", &found.l2_latency_ns, [&] { return l2.ns_a_load(kLoads, false); }},
      {"latencies", &found.dram_latency_ns, [&] { return dram.ns_a_load(kLoads, false); }},
      {"prefetching", &found.hinted_dram_latency_ns, [&] { return dram.ns_a_load(kLoads, true); }},
      {"bandwidths", &found.l1_rate, [&] { return cached_rate(1, caches.l1d_bytes / 2); }},
      {"bandwidths", &found.l2_rate, [&] { return cached_rate(1, in_l2); }},
      {"bandwidths", &found.l2_cluster_rate, [&] { return cached_rate(cluster, in_l2); }},
      {"decode", &found.decode_rate,
       [&] { return decode.weight_bytes() / rig.time_call(decode, config); }},
      {"threads", &found.fork_ns, [&] { return fork_ns(crew(threads)); }},
      {"threads", &found.barrier_ns, [&] { return threads > 1 ? barrier_ns(crew(threads)) : 0; }}};
  for (int count = 1; count <= threads; ++count) {
    if (std::has_single_bit(static_cast<unsigned>(count)) || count == cluster || count == threads) {
      figures.push_back({"bandwidths", &found.dram_rates[count],
                         [&, count] { return read_rate(crew(count), memory.span(), 1); }});
    }
  }
  sample_in_turns(figures, seconds, progress);
  return found;
}

}  // namespace rvvtune
