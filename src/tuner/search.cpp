#include "tuner/search.h"

#include <algorithm>
#include <limits>

#include "tuner/opening.h"

namespace rvvtune {
namespace {

// No trial of a problem may take more than this share of its time, however close it is.
constexpr double kMostForOneTrial = 1.0 / 40;

struct Lane {
  Proposer proposer;
  double seconds = 0;
  bool open = true;
  std::optional<Config> foreseen = std::nullopt;
};

// Most trials lose. So a model, which uses one core for a trial, is told what would come next then.
void foresee(CostSource& source, Lane& lane, const Standings& standings, std::size_t job,
             const Config& config) {
  if (std::exchange(lane.foreseen, std::nullopt) != config) {
    Standings if_lost = standings;
    if_lost.add(job, {config, TrialStatus::timed, std::numeric_limits<double>::max(), 1, ""});
    lane.foreseen = Proposer(lane.proposer).next(if_lost, job);
    source.foresee(standings.jobs()[job].problem,
                   std::array{config, lane.foreseen.value_or(config)});
  }
}

// Of the weight's time in a request, with a floor so that every problem is tuned.
double share_of(const Standings& standings, std::size_t job) {
  const auto time_of = [&](std::size_t one) {
    const Trial* const leader = standings.leader(one);
    return leader != nullptr ? standings.jobs()[one].calls * leader->cost_ns : 0;
  };
  const std::size_t jobs = standings.jobs().size();
  double total = 0;
  for (std::size_t other = 0; other < jobs; ++other) {
    total += time_of(other);
  }
  return time_of(job) == 0 ? 1 : std::max(time_of(job) / total, 0.5 / static_cast<double>(jobs));
}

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

bool decided(const std::vector<double>& ratios) {
  constexpr double kHopeless = 1.25;  // in each of two pairs
  constexpr double kBehind = 1.05;    // in each of four
  const double least = std::ranges::min(ratios);
  if ((ratios.size() >= 2 && least > kHopeless) || (ratios.size() >= 4 && least > kBehind)) {
    return true;
  }
  if (ratios.size() < kLeastForInterval) {
    return false;
  }
  // A leader that was only lucky misleads all later trials, so it needs more pairs than a loser.
  const Interval ratio = median_interval(ratios);
  return ratio.low > 1 || ratio.median > kBehind ||
         (ratio.high < 1 && ratios.size() >= 2 * kLeastForInterval);
}

// Times a challenger against the leader, if that is not null, for no longer than it takes to tell
// them apart. The two run in pairs, and the challenger's cost is the leader's times the median of
// their ratios. So a machine that slowly warms up or gets busy favours nobody. One pair always
// runs; after that it stops at `until_seconds` on the source's clock.
Trial race(CostSource& source, const Problem& problem, const Config& challenger,
           const Trial* leader, double until_seconds) {
  constexpr std::size_t kMostPairs = 25;
  const bool alone = leader == nullptr || source.exact();
  std::vector<double> values;
  do {
    if (alone) {
      values.push_back(source.sample(problem, std::array{challenger})[0]);
    } else {
      const std::size_t place = values.size() % 2;  // the leader's
      std::array pair{challenger, challenger};
      pair[place] = leader->config;
      const std::vector<double> times = source.sample(problem, pair);
      values.push_back(times[1 - place] / times[place]);
    }
  } while (!source.exact() && values.size() < kMostPairs && source.seconds() < until_seconds &&
           (alone || !decided(values)));

  double cost = median(values);
  if (!alone) {
    // A lead that the samples do not bear out is no lead, or noise alone would walk the costs down.
    constexpr double kJustBehind = 1.001;
    const bool unproven = cost < 1 && median_interval(values).high >= 1;
    cost = leader->cost_ns * (unproven ? 1 + (kJustBehind - 1) * cost : cost);
  }
  return {challenger, TrialStatus::timed, cost, values.size(), ""};
}

Trial run_trial(CostSource& source, const Standings& standings, std::size_t job,
                const Config& config, double until_seconds) {
  const Problem& problem = standings.jobs()[job].problem;
  const Trial* rival = standings.leader(job);
  // Until one may win, any that ran will do to compare with.
  for (const Trial& other : standings.trials(job)) {
    rival = rival == nullptr && !standings.failed(job, other.config) ? &other : rival;
  }
  Trial trial = race(source, problem, config, rival, until_seconds);

  // A wrong leader would draw the search towards itself. Under a model a check costs far more than
  // a trial, so there it is left to the finals.
  if (!source.exact() && (rival == nullptr || trial.cost_ns < rival->cost_ns)) {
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
                                std::span<const std::size_t> most_trials, const SearchHooks& hooks,
                                Standings& standings) {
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
    const double until = std::min(until_seconds, source.seconds() + trial_seconds);
    const Trial trial = run_trial(source, standings, job, config, until);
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

  // The problems take turns by their shares of the time, or by trials where that must not depend on
  // a clock.
  const auto spent = [&](std::size_t job) {
    return options.trials ? static_cast<double>(standings.trials(job).size())
                          : lanes[job].seconds / share_of(standings, job);
  };
  while (!hooks.stop() && source.seconds() < until_seconds) {
    std::optional<std::size_t> turn;
    for (std::size_t job = 0; job < lanes.size(); ++job) {
      const bool open = lanes[job].open && standings.trials(job).size() < most_trials[job];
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
    if (source.exact() && standings.trials(*turn).size() + 1 < most_trials[*turn]) {
      foresee(source, lane, standings, *turn, *config);
    }
    try_config(*turn, *config);
    lane.seconds += source.seconds() - start;
  }
  ensure_a_winner();
  return sizes;
}

}  // namespace rvvtune
