#include <algorithm>

#include "machine/statistics.h"
#include "measure/sampling.h"
#include "tuner/finals.h"

namespace rvvtune {
namespace {

constexpr std::size_t kLayoutsInPlayOff = 2;
constexpr std::size_t kLeadersOfALayout = 3;

// The leaders of each layout, and the best of any that are nearly as fast on fewer threads.
std::vector<Trial> contenders(const Standings& standings, std::size_t job,
                              const std::vector<Config>& layouts) {
  constexpr double kWithinReach = 1 + 3 * kEqualWithin;
  std::vector<Trial> field;
  for (const Config& layout : layouts) {
    const std::vector<Trial> ranked = standings.leaders(job, SIZE_MAX, layout);
    int fewest_threads = ranked.front().config.threads;
    for (std::size_t place = 0; place < ranked.size(); ++place) {
      const Trial& trial = ranked[place];
      if (trial.cost_ns <= ranked.front().cost_ns * kWithinReach &&
          (place < kLeadersOfALayout || trial.config.threads < fewest_threads)) {
        field.push_back(trial);
        fewest_threads = std::min(fewest_threads, trial.config.threads);
      }
    }
  }
  return field;
}

void time_again(CostSource& source, const Problem& problem, const Effort& effort,
                std::vector<Trial>& field) {
  if (field.size() == 1 || effort.stop()) {
    return;
  }
  const auto samples = sample_in_rounds(
      field.size(), effort,
      [&](std::size_t index) { return source.sample(problem, std::array{field[index].config})[0]; },
      [&] { return source.seconds(); });
  if (samples.front().size() >= kLeastForInterval / 2) {
    for (std::size_t i = 0; i < field.size(); ++i) {
      field[i].cost_ns =
          median(samples.front()) * median(paired_ratios(samples[i], samples.front()));
    }
  }
}

// A modelled gain counts only as far as it holds whichever assumed constant is wrong. That takes
// many replays, so once a contender's gain has held, the slower ones on its layout are dropped.
void discount_assumed_gains(CostSource& source, const Problem& problem, const Config& usual,
                            std::vector<Trial>& field) {
  const double usual_ns = source.sample(problem, std::array{usual})[0];
  const double gains_below_ns = usual_ns * (1 - kEqualWithin);
  std::vector<Trial> kept;
  for (Trial trial : field) {
    if (!kept.empty() && kept.back().config.same_layout(trial.config) &&
        kept.back().cost_ns < gains_below_ns &&
        kept.back().config.threads <= trial.config.threads) {
      continue;
    }
    if (trial.cost_ns < gains_below_ns) {
      const auto both = source.measure(problem, std::array{trial.config, usual}, {});
      trial.cost_ns = usual_ns * ratio_at_worst(both[0], both[1], source.timing());
    }
    kept.push_back(trial);
  }
  field = kept;
}

// The fastest on a layout; among equals, the one with the fewest threads.
Trial best_on(const Config& layout, std::vector<Trial> field) {
  std::erase_if(field, [&](const Trial& trial) { return !trial.config.same_layout(layout); });
  const double least = std::ranges::min(field, {}, &Trial::cost_ns).cost_ns;
  return std::ranges::min(field, {}, [least](const Trial& trial) {
    return std::tuple(trial.cost_ns > least * (1 + kEqualWithin), trial.config.threads,
                      trial.cost_ns);
  });
}

std::vector<Config> choose_winners(CostSource& source, const Standings& standings,
                                   const std::vector<Config>& layouts, const SearchOptions& options,
                                   const Effort& effort) {
  const std::vector<Job>& jobs = standings.jobs();
  std::vector<std::vector<Config>> winners(layouts.size());
  std::vector<double> totals(layouts.size());
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    std::vector<Trial> field = contenders(standings, job, layouts);
    const Problem& problem = jobs[job].problem;
    if (!source.exact()) {
      time_again(source, problem, effort, field);
    } else if (!effort.stop()) {
      discount_assumed_gains(source, problem,
                             options.baseline("default", source.machine().target, problem), field);
    }
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      const Trial best = best_on(layouts[i], field);
      winners[i].push_back(best.config);
      totals[i] += jobs[job].calls * best.cost_ns;
    }
  }
  return winners[static_cast<std::size_t>(std::ranges::min_element(totals) - totals.begin())];
}

}  // namespace

std::optional<std::vector<Config>> play_off(CostSource& source, Standings& standings,
                                            const SearchOptions& options, double seconds,
                                            const SearchHooks& hooks) {
  const std::vector<Job>& jobs = standings.jobs();
  Effort effort{.seconds = seconds / static_cast<double>(jobs.size()), .stop = hooks.stop};
  for (;; effort.seconds = 0) {
    std::vector<Config> layouts = standings.layouts(true);
    if (layouts.empty()) {
      return std::nullopt;
    }
    layouts.resize(std::min(layouts.size(), kLayoutsInPlayOff));
    std::vector<Config> winners = choose_winners(source, standings, layouts, options, effort);
    bool sound = true;
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      if (const Verdict verdict = source.verify(jobs[job].problem, winners[job]);
          !verdict.passed()) {
        const Trial wrong{winners[job], TrialStatus::wrong, 0, 0, verdict.comparison.first_failure};
        standings.add(job, wrong);
        hooks.ended(job, wrong);
        sound = false;
      }
    }
    if (sound) {
      return winners;
    }
  }
}

}  // namespace rvvtune
