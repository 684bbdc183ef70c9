#include "report/summary.h"

namespace rvvtune {

std::string calibration_table(const Calibration& found) {
  TextTable table({"what", ">measured", ">in cycles"});
  const auto time = [&](const std::string& what, double ns) {
    table.add({what, duration_text(ns), fmt::format("{:.1f}", ns * found.clock_ghz)});
  };
  const auto rate = [&](const std::string& what, double bytes_per_ns) {
    table.add({what, fmt::format("{:.2f} GB/s", bytes_per_ns),
               fmt::format("{:.2f} B/cycle", bytes_per_ns / found.clock_ghz)});
  };
  table.add({"clock rate", fmt::format("{:.2f} GHz", found.clock_ghz), ""});
  time("a load from L1", found.l1_latency_ns);
  time("a load from L2", found.l2_latency_ns);
  time("a load from DRAM", found.dram_latency_ns);
  time("the same after a prefetch instruction", found.hinted_dram_latency_ns);
  rate("reading L1", found.l1_rate);
  rate("reading L2, one core", found.l2_rate);
  rate("reading L2, all of its cores", found.l2_cluster_rate);
  for (const auto& [cores, bytes_per_ns] : found.dram_rates) {
    rate(fmt::format("reading DRAM, {} {}", cores, cores == 1 ? "core" : "cores"), bytes_per_ns);
  }
  rate("reading weights in decode", found.decode_rate);
  time("a fork and a join", found.fork_ns);
  time("a barrier", found.barrier_ns);
  return table.text();
}

}  // namespace rvvtune
