// Turns a calibration into a board's profile.
#include <bit>
#include <cmath>
#include <numeric>

#include "cpu/rounding.h"
#include "measure/calibration.h"

namespace rvvtune {
namespace {

int cores_of_first_l2(const Machine& machine) {
  return std::min(machine.target.threads, static_cast<int>(machine.topology.clusters[0].size()));
}

// The usual board's core stands in for one that has no profile, and nothing is known of the errors
// then.
Board borrowed_profile(const Machine& machine, std::vector<std::string>& notes) {
  Board board = board_named(kUsualBoard);
  notes.push_back(fmt::format(
      "there is no profile for the core \"{}\", so this one describes its memory with the {}'s "
      "pipeline and prefetcher; for another RVV core, set llvm_cpu to LLVM's name for it",
      machine.core, board.core));
  for (auto& [name, constant] : board.model) {
    constant = {
        .value = constant.value,
        .assumption = fmt::format("the {}'s, since calibrate cannot measure it", board.name),
        .range = constant.range};
  }
  board.errors = {{}, {0.5, 2}, {0.5, 2}, "assumed: the model has not been checked on this core"};
  board.name = board.core = machine.core;
  board.throttles_at_celsius.reset();
  board.events.clear();
  board.events_source.clear();
  return board;
}

void set_geometry(Board& board, const Machine& machine) {
  if (machine.target.rvv()) {
    board.vlen = machine.target.vlen;
    board.extensions = {"v"};
    if (machine.target.features.has(rvvgemm::Feature::zvfh)) {
      board.extensions.insert(board.extensions.end(), {"zfh", "zvfh"});
    }
  }
  board.cores = machine.target.threads;
  const rvvgemm::Chip& chip = machine.target.chip;
  const bool has_unit = chip.has_units() && !chip.emulated;
  board.unit_cores = has_unit ? std::min(board.cores, std::countr_one(chip.classes[0].workers)) : 0;
  board.caches = machine.target.caches;
  board.caches.cores_per_l2 = static_cast<std::uint32_t>(cores_of_first_l2(machine));
  // The ways must divide the lines, whatever the kernel says.
  const auto ways = [&](std::size_t listed, std::size_t otherwise, std::size_t bytes) {
    return std::gcd(listed != 0 && !machine.emulated ? listed : otherwise,
                    bytes / rvvgemm::kCacheLine);
  };
  board.l1d_ways = ways(machine.topology.l1d_ways, board.l1d_ways, board.caches.l1d_bytes);
  board.l2_ways = ways(machine.topology.l2_ways, board.l2_ways, board.caches.l2_bytes);
  board.geometry_source = "the cores that calibrate was allowed, and their caches";
}

}  // namespace

Board profile_of(const Machine& machine, const Calibration& found,
                 std::vector<std::string>& notes) {
  Board board = machine.board ? *machine.board : borrowed_profile(machine, notes);
  set_geometry(board, machine);
  if (machine.emulated) {
    notes.emplace_back("these figures are an emulator's, and describe no board");
  }
  const auto set = [&](const char* name, double value) {
    constexpr double kThousandths = 1000;
    board.model[name] = {.value = std::ceil(value * kThousandths) / kThousandths,
                         .source = machine.emulated ? "emulated, by rvvgemm-tune calibrate"
                                                    : "measured by rvvgemm-tune calibrate"};
  };
  const double ghz = found.clock_ghz;
  set("cycles_per_ns", ghz);
  if (machine.target.rvv()) {
    set("macs_per_cycle", found.macs_per_ns / ghz);
    set("int16_macs_per_cycle", found.int16_macs_per_ns / ghz);
  }
  const double l2_latency = std::max(1.0, (found.l2_latency_ns - found.l1_latency_ns) * ghz);
  set("l2_latency_cycles", l2_latency);
  set("dram_latency_cycles",
      std::max(l2_latency, (found.dram_latency_ns - found.l1_latency_ns) * ghz));
  set("l1_bytes_per_cycle", found.l1_rate / ghz);
  set("l2_bytes_per_cycle", found.l2_rate / ghz);
  set("l2_cluster_bytes_per_cycle", found.l2_cluster_rate / ghz);

  // The library's decode reads several streams, and so may beat the probe's one.
  double of_cluster = 0;
  double of_all = found.decode_rate;
  for (const auto& [cores, rate] : found.dram_rates) {
    of_cluster = std::max(of_cluster, cores <= cores_of_first_l2(machine) ? rate : 0);
    of_all = std::max(of_all, rate);
  }
  set("dram_cluster_bytes_per_cycle", of_cluster / ghz);
  set("dram_bytes_per_cycle", of_all / ghz);
  set("sustained_dram_share", std::max(0.01, found.decode_rate / of_all));
  set("software_prefetch_share",
      std::max(0.0, 1 - found.hinted_dram_latency_ns / found.dram_latency_ns));
  set("fork_cycles", found.fork_ns * ghz);
  set("barrier_cycles", found.barrier_ns * ghz);
  set("cycles_per_worker", 0);  // those two are of the whole team
  return board;
}

}  // namespace rvvtune
