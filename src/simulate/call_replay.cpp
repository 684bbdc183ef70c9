#include "simulate/call_replay.h"

#include <bit>
#include <cmath>
#include <numeric>

namespace rvvtune {
namespace {

using rvvgemm::Block;
using rvvgemm::RowBlock;

bool starts_band(const Block& block) { return block.slot == 0 && block.k0 == 0; }

// The number of bands in each row block that a worker visits.
struct BandCounter {
  std::vector<std::size_t> bands;
  std::size_t m0 = SIZE_MAX;

  void unpack(const Block& /*block*/) const {}
  void tiles(const RowBlock& rows, const Block& block, const rvvgemm::Strip& strip) {
    if (std::exchange(m0, rows.m0) != rows.m0) {
      bands.push_back(0);
    }
    bands.back() += starts_band(block) && strip.index == 0 ? 1 : 0;
  }
  void finish(const auto&... /*step*/) const {}
};

// The last may be short, so it is always replayed.
std::vector<double> weights_with_last(std::size_t count, double least) {
  const auto kept =
      static_cast<std::size_t>(std::ceil(std::min(least, static_cast<double>(count))));
  std::vector<double> weights = stretch_weights(std::max<std::size_t>(count, 1) - 1, kept, kept);
  weights.resize(count, 1);
  return weights;
}

// The weight of each band of a worker. The warm-up and the steady stretch each pass `bytes` of
// weights, so that leaving the rest out lets nothing stay in L2 that the whole walk would evict.
std::vector<double> band_weights(const rvvgemm::Plan& plan, const Assignment& assigned,
                                 double bytes) {
  BandCounter counter;
  assigned.walk(plan, counter);
  const double panel_bytes =
      static_cast<double>(plan.panel_n * plan.k) * plan.format->bytes_a_weight();
  const std::vector<double> of_blocks = weights_with_last(
      counter.bands.size(), bytes / (panel_bytes * static_cast<double>(plan.panels)));
  // Equal shares begin at multiples of this many bands within a row block. Each such run is
  // shortened alone, so that the workers keep their places relative to each other.
  const auto bands = static_cast<double>(plan.panels) / static_cast<double>(plan.band_panels);
  const double run = bands * static_cast<double>(std::gcd(plan.row_blocks, plan.workers())) /
                     static_cast<double>(plan.workers());
  std::vector<double> weights;
  for (std::size_t block = 0; block < of_blocks.size(); ++block) {
    const std::size_t count = counter.bands[block];
    const auto runs =
        plan.shares_work()
            ? 1
            : std::clamp<std::size_t>(
                  static_cast<std::size_t>(std::lround(static_cast<double>(count) / run)), 1,
                  count);
    for (std::size_t i = 0; i < runs; ++i) {
      const rvvgemm::Share share = rvvgemm::equal_share(count, i, runs);
      for (const double weight :
           weights_with_last(share.end - share.begin,
                             bytes / (panel_bytes * static_cast<double>(plan.band_panels)))) {
        weights.push_back(of_blocks[block] * weight);
      }
    }
  }
  return weights;
}

// The same for the spans of K in a band.
std::vector<double> span_weights(const rvvgemm::Plan& plan, double bytes) {
  const double span_bytes = static_cast<double>(plan.span_k * plan.band_panels * plan.panel_n) *
                            plan.format->bytes_a_weight();
  return weights_with_last(rvvgemm::ceil_div(plan.k, plan.span_k), bytes / span_bytes);
}

// Keeps the steps that have a weight.
class StepRecorder {
 public:
  // See band_weights for `bytes`.
  StepRecorder(const rvvgemm::Plan& plan, std::size_t worker, const Assignment& assigned,
               double bytes, std::vector<CallReplay::Step>& steps)
      : plan_(plan),
        worker_(worker),
        of_bands_(band_weights(plan, assigned, bytes)),
        of_spans_(span_weights(plan, bytes)),
        steps_(steps) {}

  void prepare(const auto&... step) {
    keep([=](rvvgemm::Steps& steps) { steps.prepare(step...); });
  }
  void unpack(const Block& block) {
    enter(block);
    keep([=](rvvgemm::Steps& steps) { steps.unpack(block); });
  }
  void tiles(const RowBlock& rows, const Block& block, const rvvgemm::Strip& strip) {
    if (!plan_.stages_blocks() && strip.index == 0) {
      enter(block);
    }
    keep([=](rvvgemm::Steps& steps) { steps.tiles(rows, block, strip); });
  }
  void finish(const auto&... step) {
    keep([=](rvvgemm::Steps& steps) { steps.finish(step...); });
  }

 private:
  void enter(const Block& block) {
    bands_ += starts_band(block) ? 1 : 0;
    weight_ = of_bands_.at(bands_ - 1) * of_spans_.at(block.k0 / plan_.span_k);
  }
  void keep(const auto& step) {
    if (weight_ != 0) {
      steps_.push_back({worker_, weight_, step});
    }
  }

  const rvvgemm::Plan& plan_;
  std::size_t worker_;
  std::vector<double> of_bands_;
  std::vector<double> of_spans_;
  std::vector<CallReplay::Step>& steps_;
  std::size_t bands_ = 0;
  double weight_ = 1;
};

Program reading_once(const void* start, std::size_t bytes) {
  return [=, done = false](Batch& batch) mutable {
    batch.add(0, {{Access::load, std::bit_cast<std::uintptr_t>(start), bytes}});
    return !std::exchange(done, true);
  };
}

}  // namespace

CallReplay::CallReplay(const Problem& problem, const rvvgemm::Plan& plan, std::vector<int> cores,
                       Extent extent)
    : problem_(problem), plan_(plan), dry_(problem, plan), cores_(std::move(cores)) {
  cores_.resize(std::min(cores_.size(), plan.workers()));
  assignments_ = assign_work(plan, cores_);
  steps_.fill(std::vector<std::vector<Step>>(cores_.size()));
  const rvvgemm::Caches& caches = plan.target.caches;
  for (std::size_t worker = 0; worker < plan.workers(); ++worker) {
    const std::size_t core = worker % cores_.size();
    const auto cluster = [&](int one) { return one / static_cast<int>(caches.cores_per_l2); };
    const auto sharers = std::ranges::count(cores_, cluster(cores_[core]), cluster);
    const Assignment& assigned = assignments_[worker];
    // The stretch of a faster worker is longer, so that all workers stay busy for as long.
    const auto pace = static_cast<double>(assigned.runs_variant ? plan.kernel->variant.lead : 1);
    const double bytes = extent == Extent::whole
                             ? HUGE_VAL
                             : pace * 2 * caches.l2_bytes / static_cast<double>(sharers);
    StepRecorder first(plan, worker, assigned, bytes, steps_[0][core]);
    rvvgemm::walk_prepare(plan, worker, plan.workers(), first);
    StepRecorder second(plan, worker, assigned, bytes, steps_[1][core]);
    assigned.walk(plan, second);
  }
}

StageTallies CallReplay::run(const ChipSpec& spec, std::span<const RoutineRates> rates) const {
  std::vector<rvvgemm::Steps> workers;
  workers.reserve(plan_.workers());
  for (std::size_t worker = 0; worker < plan_.workers(); ++worker) {
    workers.emplace_back(plan_, describing_routines(), &dry_.product, dry_.call, worker);
  }
  const auto program_of = [&](const std::vector<Step>& steps) -> Program {
    return [&, next = steps.begin()](Batch& batch) mutable {
      if (next == steps.end()) {
        return false;
      }
      const Description description(plan_, problem_.y_type(),
                                    assignments_[next->worker].runs_variant, rates[next->worker],
                                    batch);
      batch.weight = next->weight;
      next->run(workers[next->worker]);
      ++next;
      return true;
    };
  };

  // As in a measured sample, the first thread has just read X, and warm weights were just used.
  Chip chip(spec);
  StageTallies tallies;
  for (int calls = problem_.cold ? 1 : 2; calls != 0; --calls) {
    chip.run(cores_, std::array{reading_once(
                         dry_.call.x, plan_.m * plan_.k * rvvgemm::type_info(plan_.x_type).bytes)});
    for (std::size_t stage = 0; stage < tallies.size(); ++stage) {
      std::vector<Program> programs(cores_.size());
      std::ranges::transform(steps_[stage], programs.begin(), program_of);
      tallies[stage] = chip.run(cores_, programs);
    }
  }
  return tallies;
}

}  // namespace rvvtune
