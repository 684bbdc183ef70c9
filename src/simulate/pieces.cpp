#include "simulate/pieces.h"

namespace rvvtune {

Pieces::Pieces(const ChipSpec& spec, const Extent& extent)
    : l2_lines_(static_cast<double>(spec.l2_bytes) / rvvgemm::kCacheLine), extent_(extent) {}

void Pieces::begin_stage(std::span<Core* const> cores) {
  workers_.clear();
  for (const Core* core : cores) {
    workers_.push_back({core});
  }
  open_window();
  in_window_ = !has_skipped_;
}

void Pieces::open_window() {
  in_window_ = true;
  for (Worker& worker : workers_) {
    worker.lines_before_window = worker.core->cluster().lines_read;
  }
}

double Pieces::fillings(const Worker& worker) const {
  return (worker.core->cluster().lines_read - worker.lines_before_window) / l2_lines_;
}

void Pieces::end_piece(Worker& worker) {
  if (Samples* const samples = std::exchange(worker.sampling, nullptr)) {
    add_parts(samples->sum, worker.core->tallies());
    add_parts(samples->sum, worker.before_piece, -1);
    ++samples->count;
  }
}

std::optional<PartTallies> Pieces::begin(std::size_t thread, std::uint64_t kind) {
  Worker& worker = workers_[thread];
  end_piece(worker);
  Known& known = known_[{&worker.core->cluster(), kind,
                         std::ranges::count(workers_, false, &Worker::has_left)}];
  const Samples& samples = known.warm.count != 0 ? known.warm : known.cold;
  if (!in_window_ && samples.count == 0) {
    open_window();
  } else if (in_window_ && known.warm.count != 0) {
    in_window_ = std::ranges::any_of(workers_, [this](const Worker& one) {
      return !one.has_left && fillings(one) < extent_.to_warm + extent_.to_sample;
    });
  }
  if (in_window_) {
    worker.sampling = fillings(worker) >= extent_.to_warm ? &known.warm : &known.cold;
    worker.before_piece = worker.core->tallies();
    return std::nullopt;
  }
  has_skipped_ = true;
  PartTallies mean;
  add_parts(mean, samples.sum, 1 / samples.count);
  return mean;
}

void Pieces::leave(std::size_t thread) {
  end_piece(workers_[thread]);
  workers_[thread].has_left = true;
}

}  // namespace rvvtune
