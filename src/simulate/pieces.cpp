#include "simulate/pieces.h"

namespace rvvtune {
namespace {

// In fillings of an L2.
constexpr double kToWarm = 1;
constexpr double kToSample = 1;

}  // namespace

Pieces::Pieces(const ChipSpec& spec)
    : l2_lines_(static_cast<double>(spec.l2_bytes) / rvvgemm::kCacheLine) {}

void Pieces::begin_stage(std::span<Core* const> cores) {
  skipping_ = false;
  workers_.clear();
  for (const Core* core : cores) {
    workers_.push_back({core, core->cluster().lines_read, 0});
  }
}

double Pieces::fillings(const Worker& worker) const {
  return (worker.core->cluster().lines_read - worker.lines_at_start) / l2_lines_;
}

// Once others skip, a piece has more of the bus than it would. It then counts only for want of
// better ones.
void Pieces::end_piece(Worker& worker) const {
  Samples* const samples = std::exchange(worker.sampling, nullptr);
  if (samples != nullptr && (!skipping_ || samples->count < worker.sharers)) {
    add_parts(samples->sum, worker.core->tallies());
    add_parts(samples->sum, worker.before_piece, -1);
    ++samples->count;
  }
}

std::optional<PartTallies> Pieces::begin(std::size_t thread, std::uint64_t kind) {
  Worker& worker = workers_[thread];
  end_piece(worker);
  worker.busy = true;
  const Memory::Cluster* const cluster = &worker.core->cluster();
  worker.sharers = static_cast<double>(std::ranges::count_if(
      workers_, [&](const Worker& one) { return one.busy && &one.core->cluster() == cluster; }));
  Samples& samples = samples_[{cluster, kind}];
  const bool steady = skipping_ || std::ranges::all_of(workers_, [this](const Worker& one) {
                        return !one.busy || fillings(one) >= kToWarm + kToSample;
                      });
  samples.settled = samples.settled || (steady && samples.count >= worker.sharers);
  if (samples.settled) {
    skipping_ = true;
    PartTallies mean;
    add_parts(mean, samples.sum, 1 / samples.count);
    return mean;
  }
  worker.sampling = skipping_ || fillings(worker) >= kToWarm ? &samples : nullptr;
  worker.before_piece = worker.core->tallies();
  return std::nullopt;
}

void Pieces::leave(std::size_t thread) {
  end_piece(workers_[thread]);
  workers_[thread].busy = false;
}

}  // namespace rvvtune
