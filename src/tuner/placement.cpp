#include "tuner/placement.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "machine/statistics.h"
#include "measure/sampling.h"

namespace rvvtune {
namespace {

// Adds the best time of `job` with each placement to `totals`.
void add_best_times(CostSource& source, const Job& job, const std::vector<int>& thread_counts,
                    const Effort& effort, std::array<double, 2>& totals) {
  const Machine& machine = source.machine();
  std::vector<Config> configs;
  for (const int threads : thread_counts) {
    Config config = named_config("default", machine.target, job.problem, threads);
    for (config.placement = 0;
         config.placement <= (machine.topology.placement_matters(threads) ? 1 : 0);
         ++config.placement) {
      if (source.guard.has_crashed(job.problem, config)) {
        return;
      }
      configs.push_back(config);
    }
  }
  if (!effort.stop()) {
    source.foresee(job.problem, configs);
  }
  const auto samples = sample_in_rounds(
      configs.size(), effort,
      [&](std::size_t index) {
        return effort.stop() ? 0 : source.sample(job.problem, std::array{configs[index]})[0];
      },
      [&] { return source.seconds(); });
  for (int placement = 0; placement < 2; ++placement) {
    double best = HUGE_VAL;
    for (std::size_t i = 0; i < configs.size(); ++i) {
      if (configs[i].placement == placement ||
          !machine.topology.placement_matters(configs[i].threads)) {
        best = std::min(best, median(samples[i]));
      }
    }
    totals.at(static_cast<std::size_t>(placement)) += job.calls * best;
  }
}

}  // namespace

Placement choose_placement(CostSource& source, const WeightJobs& weight, const Space& space,
                           double seconds, const std::function<bool()>& stop) {
  const Machine& machine = source.machine();
  const std::vector<int>& placements = space.values(&Config::placement);
  const std::vector<int>& thread_counts = space.values(&Config::threads);
  const auto matters = [&](int threads) { return machine.topology.placement_matters(threads); };
  if (placements.size() == 1 || std::ranges::none_of(thread_counts, matters)) {
    return static_cast<Placement>(placements.front());
  }
  Workload workload;
  for (const Job& job : weight.jobs) {
    workload.problems.push_back(job.problem);
    workload.widest_block_n = named_config("default", machine.target, job.problem).block_n;
  }
  source.open(workload, seconds);
  const Effort effort{.seconds = seconds / static_cast<double>(weight.jobs.size()),
                      .most_rounds = source.exact() ? 1 : Effort().most_rounds,
                      .stop = stop};
  std::array<double, 2> totals{};
  for (const Job& job : weight.jobs) {
    add_best_times(source, job, thread_counts, effort, totals);
  }
  return !stop() && totals[1] < totals[0] * (1 - kEqualWithin) ? Placement::spread
                                                               : Placement::compact;
}

}  // namespace rvvtune
