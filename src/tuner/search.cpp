#include "tuner/search.h"

#include <algorithm>

#include "tuner/opening.h"
#include "tuner/race.h"

namespace rvvtune {
namespace {

// No trial of a problem may take more than this share of its time, however close it is.
constexpr double kMostForOneTrial = 1.0 / 40;

struct Lane {
  Proposer proposer;
  double seconds = 0;
  bool open = true;
};

std::vector<Config> first_configs(const Target& target, const Problem& problem,
                                  const SearchOptions& options) {
  std::vector<Config> configs = options.start_from(problem);
  for (Config& config : configs) {
    config.placement = static_cast<int>(options.placement);
  }
  configs.push_back(options.baseline("default", target, problem));
  configs.push_back(options.baseline("sglang", target, problem));
  return configs;
}

Trial run_trial(CostSource& source, const Standings& standings, std::size_t job,
                const Config& config, double until_seconds) {
  const Problem& problem = standings.jobs()[job].problem;
  std::vector<Trial> rivals = standings.leaders(job, 1);
  // Until one may win, any that ran will do to compare with.
  const auto ran = std::ranges::find_if(standings.trials(job), [&](const Trial& trial) {
    return !standings.failed(job, trial.config);
  });
  if (rivals.empty() && ran != standings.trials(job).end()) {
    rivals.push_back(*ran);
  }
  Trial trial = race(source, problem, config,
                     rivals.empty() ? std::nullopt : std::optional(rivals[0]), until_seconds);

  // A wrong leader would draw the search towards itself. Under a model a check costs far more than
  // a trial, so there it is left to the finals.
  if (!source.exact() && (rivals.empty() || trial.cost_ns < rivals[0].cost_ns)) {
    if (const Verdict verdict = source.verify(problem, config); !verdict.passed()) {
      trial.status = TrialStatus::wrong;
      trial.failure = verdict.comparison.first_failure;
    }
  }
  return trial;
}

}  // namespace

Config SearchOptions::baseline(std::string_view name, const Target& target,
                               const Problem& problem) const {
  Config config = named_config(name, target, problem, baseline_threads);
  config.placement = static_cast<int>(placement);
  return config;
}

std::vector<std::size_t> search(CostSource& source, const Space& space,
                                const SearchOptions& options, double until_seconds,
                                const SearchHooks& hooks, Standings& standings) {
  const Target& target = source.machine().target;
  std::vector<Lane> lanes;
  std::vector<std::size_t> sizes;
  for (const Job& job : standings.jobs()) {
    std::vector<Config> candidates = space.candidates(job.problem);
    sizes.push_back(candidates.size());
    lanes.push_back(
        {Proposer(space, std::move(candidates), first_configs(target, job.problem, options), target,
                  options.strategy, options.seed)});
  }
  const double trial_seconds =
      (until_seconds - source.seconds()) * kMostForOneTrial / static_cast<double>(lanes.size());

  const auto try_config = [&](std::size_t job, const Config& config) {
    const double start = source.seconds();
    const Trial trial =
        run_trial(source, standings, job, config, std::min(until_seconds, start + trial_seconds));
    standings.add(job, trial);
    hooks.ended(job, trial);
  };
  const auto ensure_a_winner = [&] {
    constexpr int kMostAttempts = 3;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      const std::vector<Config> openings = needed_openings(space, target, options, standings);
      for (std::size_t job = 0; job < openings.size(); ++job) {
        if (!standings.tried(job, openings[job])) {
          try_config(job, openings[job]);
        }
      }
    }
  };
  ensure_a_winner();

  // The problems take turns by time, or by trials where that must not depend on a clock.
  const auto spent = [&](std::size_t job) {
    return options.trials ? static_cast<double>(standings.trials(job).size()) : lanes[job].seconds;
  };
  while (!hooks.stop() && source.seconds() < until_seconds) {
    std::optional<std::size_t> turn;
    for (std::size_t job = 0; job < lanes.size(); ++job) {
      const bool open =
          lanes[job].open && standings.trials(job).size() < options.trials.value_or(SIZE_MAX);
      turn = open && (!turn || spent(job) < spent(*turn)) ? job : turn;
    }
    if (!turn) {
      break;
    }
    Lane& lane = lanes[*turn];
    const double start = source.seconds();
    const std::optional<Config> config = lane.proposer.next(standings, *turn);
    if (!config) {
      lane.open = false;
      continue;
    }
    try_config(*turn, *config);
    lane.seconds += source.seconds() - start;
  }
  ensure_a_winner();
  return sizes;
}

}  // namespace rvvtune
