#include "simulate/memory_model.h"

#include <algorithm>
#include <cmath>

#include "cpu/rounding.h"
#include "driver/walk.h"

namespace rvvtune {
namespace {

constexpr auto kLine = static_cast<double>(rvvgemm::kCacheLine);

bool blocks_are_reused(const rvvgemm::Plan& plan) {
  return plan.staged() || plan.mb > static_cast<std::size_t>(plan.schedule.tile_rows);
}

}  // namespace

MemoryModel::MemoryModel(Board board) : board_(std::move(board)) {}

double MemoryModel::constant(const char* name) const { return board_.model.at(name).value; }

MemoryModel::Sharing MemoryModel::sharing(std::size_t workers, Placement placement) const {
  const double active = std::min<double>(static_cast<double>(workers), board_.cores);
  const double all_clusters =
      std::ceil(static_cast<double>(board_.cores) / board_.caches.cores_per_l2);
  if (placement == Placement::spread) {
    return {std::min(active, all_clusters), std::ceil(active / all_clusters)};
  }
  return {std::ceil(active / board_.caches.cores_per_l2),
          std::min<double>(active, board_.caches.cores_per_l2)};
}

double MemoryModel::dram_bytes_per_cycle(std::size_t workers, Placement placement) const {
  return std::min(constant("dram_bytes_per_cycle"),
                  sharing(workers, placement).clusters * constant("dram_cluster_bytes_per_cycle"));
}

double MemoryModel::miss_share(double working_set, std::size_t cache_bytes) const {
  return std::clamp(
      working_set / (constant("usable_cache_share") * static_cast<double>(cache_bytes)) - 1, 0.0,
      1.0);
}

// The hardware prefetcher hides a share of a stream, as far as there is arithmetic to hide it
// under.
double MemoryModel::wait_for(double transfer_cycles, double beside_cycles) const {
  return transfer_cycles - constant("overlap_share") * std::min(transfer_cycles, beside_cycles);
}

// Too near, a line comes late. Too far, it has left L1 again.
double MemoryModel::prefetch_gain(const rvvgemm::Plan& plan) const {
  if (plan.schedule.prefetch == 0) {
    return 0;
  }
  const double row_bytes =
      static_cast<double>(plan.panel_n * rvvgemm::format_of(plan.shape.dtype).block_k) *
      plan.format->bytes_a_weight();
  const double ahead = plan.schedule.prefetch * row_bytes;
  const double needed = constant("dram_latency_cycles") * constant("dram_cluster_bytes_per_cycle");
  const double in_time =
      blocks_are_reused(plan) ? 1 : std::min(1.0, ahead / needed);  // else a block ahead
  return constant("software_prefetch_gain") * in_time *
         (1 - miss_share(2 * ahead, board_.caches.l1d_bytes));
}

MemoryModel::Stalls MemoryModel::stalls(const Problem& problem, const rvvgemm::Plan& plan,
                                        const Sharing& shared, const WorkerLoad& worker) const {
  const Traffic& traffic = worker.traffic;
  const auto size = [](std::size_t value) { return static_cast<double>(value); };
  const double x_bytes =
      size(plan.x_bytes != 0 ? plan.x_bytes : rvvgemm::type_info(plan.x_type).bytes);
  const double weight_bytes = plan.format->bytes_a_weight();

  // L1. A block must outlive one tile's activations; those and the sums must outlive a whole block.
  const double block = size(plan.kb * plan.panel_n) *
                       (plan.staged() ? size(plan.kernel->staged_bytes) : weight_bytes);
  const double tile_x = size(plan.kb) * x_bytes * plan.schedule.tile_rows;
  const double block_x = size(plan.kb * plan.mb) * x_bytes;
  const double span_x = size(std::min(plan.span_k, plan.k) * plan.mb) * x_bytes;
  const double run = size(std::min(plan.span_k, plan.k) * plan.panel_n) * weight_bytes;
  const double l2_bytes =
      traffic.block_reads * miss_share(block + tile_x, board_.caches.l1d_bytes) +
      traffic.sums *
          miss_share(block + block_x + size(plan.panel_sums_bytes), board_.caches.l1d_bytes) +
      traffic.activations * miss_share(span_x + run, board_.caches.l1d_bytes) + traffic.input;

  // L2. A span must outlive one run of weights on each of the cluster's cores.
  const double band_sums = size(plan.band_panels * plan.panel_sums_bytes);
  const double span_misses =
      miss_share(span_x + shared.workers_in_cluster * (std::min(run, span_x) + band_sums),
                 board_.caches.l2_bytes);
  const double all_x_misses =
      miss_share(size(plan.m * plan.k) * x_bytes + shared.workers_in_cluster * band_sums,
                 board_.caches.l2_bytes);
  const double x_from_dram =
      std::max(traffic.activations * span_misses, traffic.band_activations * all_x_misses) /
      shared.workers_in_cluster;
  // Cold weights come from DRAM once in any case; every other pass only if they do not fit.
  const double first_pass = problem.cold ? std::min(1.0, 1 / size(plan.row_blocks)) : 0;
  const double dram_share =
      first_pass + (1 - first_pass) *
                       miss_share(problem.weight_bytes() / shared.clusters, board_.caches.l2_bytes);
  const double weights_from_dram = traffic.weights * dram_share;

  const double l2_rate =
      std::min(constant("l2_bytes_per_cycle"),
               constant("l2_cluster_bytes_per_cycle") / shared.workers_in_cluster);
  const double dram_rate = constant("dram_cluster_bytes_per_cycle");
  const double latency = dram_share * constant("dram_latency_cycles") +
                         (1 - dram_share) * constant("l2_latency_cycles");
  const double weight_transfer =
      weights_from_dram / dram_rate + (traffic.weights - weights_from_dram) / l2_rate;
  double weight_wait =
      wait_for(weight_transfer, worker.first_touch_cycles) +
      traffic.weights / kLine * constant("stream_miss_share") * constant("l2_latency_cycles");
  weight_wait -= prefetch_gain(plan) * std::min(weight_wait, worker.multiply_cycles);
  const double starts =
      std::min(traffic.weight_runs * constant("lines_before_prefetcher"), traffic.weights / kLine) *
      latency;
  const double others = wait_for(l2_bytes / l2_rate + (x_from_dram + traffic.output) / dram_rate,
                                 worker.multiply_cycles);
  return {weight_wait + starts + others, weights_from_dram + x_from_dram + traffic.output};
}

CallCycles MemoryModel::call_cycles(const Problem& problem, const rvvgemm::Plan& plan,
                                    Placement placement,
                                    std::span<const WorkerLoad> workers) const {
  const Sharing shared = sharing(workers.size(), placement);
  const auto cores = std::min(workers.size(), static_cast<std::size_t>(board_.cores));
  std::vector<double> prepare(cores);
  std::vector<double> multiply(cores);
  std::vector<double> with_stalls(cores);
  double dram_bytes = 0;
  for (std::size_t index = 0; index < workers.size(); ++index) {
    const WorkerLoad& worker = workers[index];
    const Stalls stalled = stalls(problem, plan, shared, worker);
    prepare[index % cores] += worker.prepare_cycles;
    multiply[index % cores] += worker.multiply_cycles;
    with_stalls[index % cores] += worker.multiply_cycles + stalled.cycles;
    dram_bytes += stalled.dram_bytes;
  }
  // However the cores take turns, the bus must carry it all.
  const double multiplying = std::max(std::ranges::max(with_stalls),
                                      dram_bytes / dram_bytes_per_cycle(workers.size(), placement));
  CallCycles cycles{std::ranges::max(prepare) + std::ranges::max(multiply),
                    multiplying - std::ranges::max(multiply), 0};
  if (workers.size() > 1) {
    // The library never resizes OpenMP's team, so all of it wakes however few of it work.
    const double team = std::max<double>(static_cast<double>(workers.size()), board_.cores);
    const double each = constant("cycles_per_worker") * team;
    cycles.threads = constant("fork_cycles") + each +
                     (rvvgemm::prepares_in_parallel(plan) ? constant("barrier_cycles") + each : 0);
  }
  return cycles;
}

}  // namespace rvvtune
