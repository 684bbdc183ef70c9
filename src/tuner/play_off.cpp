#include <algorithm>

#include "machine/statistics.h"
#include "measure/sampling.h"
#include "tuner/finals.h"
#include "tuner/gain.h"
#include "tuner/opening.h"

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
    const std::vector<Trial> ranked = standings.ranked(job, layout);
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

// The fastest; among equals, the one with the fewest threads. To be equal, one must not be slower
// than `limit_ns`.
Trial best_of(const std::vector<Trial>& field, double limit_ns = HUGE_VAL) {
  const double least = std::ranges::min(field, {}, &Trial::cost_ns).cost_ns;
  const double most = std::clamp(limit_ns, least, least * (1 + kEqualWithin));
  return std::ranges::min(field, {}, [most](const Trial& trial) {
    return std::tuple(trial.cost_ns > most, trial.config.threads, trial.cost_ns);
  });
}

std::vector<Config> sampled_winners(CostSource& source, const Standings& standings,
                                    const std::vector<Config>& layouts, const Effort& effort) {
  const std::vector<Job>& jobs = standings.jobs();
  std::vector<std::vector<Config>> winners(layouts.size());
  std::vector<double> totals(layouts.size());
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    std::vector<Trial> field = contenders(standings, job, layouts);
    time_again(source, jobs[job].problem, effort, field);
    for (std::size_t i = 0; i < layouts.size(); ++i) {
      std::vector<Trial> own = field;
      std::erase_if(own, [&](const Trial& trial) { return !trial.config.same_layout(layouts[i]); });
      const Trial best = best_of(own);
      winners[i].push_back(best.config);
      totals[i] += jobs[job].calls * best.cost_ns;
    }
  }
  return winners[static_cast<std::size_t>(std::ranges::min_element(totals) - totals.begin())];
}

// A modelled gain counts only as far as it holds whichever assumed constant is wrong. Finding that
// takes many replays, so it is left out for whatever cannot win even at its plain time.
class ModelledPlayOff {
 public:
  ModelledPlayOff(CostSource& source, const Standings& standings, const SearchOptions& options,
                  const Effort& effort)
      : source_(source),
        standings_(standings),
        effort_(effort),
        may_stay_(default_may_stay(source.machine().target, options, standings)),
        usual_(mapped(standings.jobs(), [&](const Job& job) {
          return options.baseline("default", source.machine().target, job.problem);
        })) {}

  // `layouts` are all that every job has tried, the fastest first.
  std::vector<Config> winners(const std::vector<Config>& layouts) {
    std::vector<Config> best = usual_;
    double best_ratio = may_stay_ ? 1 : HUGE_VAL;
    for (std::size_t place = 0; place < layouts.size(); ++place) {
      const Config& layout = layouts[place];
      if ((place >= kLayoutsInPlayOff && !is_defaults(layout)) ||
          plain_ratio(layout) >= best_ratio) {
        continue;
      }
      std::vector<Config> configs;
      std::vector<Duel> duels;
      duels.reserve(usual_.size());
      for (std::size_t job = 0; job < usual_.size(); ++job) {
        duels.push_back(duel_of(job, configs.emplace_back(safest_on(layout, job))));
      }
      if (const double ratio = request_ratio(duels, Timing::modelled); ratio < best_ratio) {
        best = configs;
        best_ratio = ratio;
      }
    }
    return best;
  }

 private:
  // Then each job can keep `default` for itself.
  [[nodiscard]] bool is_defaults(const Config& layout) const {
    return may_stay_ && layout.same_layout(usual_.front());
  }

  double usual_ns(std::size_t job) {
    return source_.sample(standings_.jobs()[job].problem, {&usual_[job], 1})[0];
  }

  Duel duel_of(std::size_t job, const Config& config) {
    const Job& asked = standings_.jobs()[job];
    const auto both = source_.measure(asked.problem, std::array{config, usual_[job]}, effort_);
    return {asked.calls, both[0], both[1]};
  }

  Duel plain_duel(std::size_t job, double ns) {
    return {standings_.jobs()[job].calls, {{}, "", {ns}, 0, {}}, {{}, "", {usual_ns(job)}, 0, {}}};
  }

  double plain_ratio(const Config& layout) {
    std::vector<Duel> duels;
    for (std::size_t job = 0; job < usual_.size(); ++job) {
      const double ns = standings_.leader(job, layout)->cost_ns;
      duels.push_back(plain_duel(job, is_defaults(layout) ? std::min(ns, usual_ns(job)) : ns));
    }
    return request_ratio(duels, Timing::modelled);
  }

  // The costs that it compares are at their worst, and less the margin.
  Config safest_on(const Config& layout, std::size_t job) {
    const auto cost_of = [&](const Duel& duel) {
      return usual_ns(job) * request_ratio({&duel, 1}, Timing::modelled);
    };
    const double limit_ns = is_defaults(layout) ? usual_ns(job) : HUGE_VAL;
    std::vector<Trial> weighed;
    for (Trial trial : contenders(standings_, job, {layout})) {
      const double plain_ns = cost_of(plain_duel(job, trial.cost_ns));
      const auto as_good = [&](const Trial& other) {
        const bool gains = other.cost_ns < usual_ns(job);
        return other.config.threads <= trial.config.threads && (gains || other.cost_ns <= plain_ns);
      };
      if (plain_ns >= limit_ns || std::ranges::any_of(weighed, as_good)) {
        continue;
      }
      const Duel duel = duel_of(job, trial.config);
      trial.cost_ns = !may_stay_ && duel.own.cut_short() ? plain_ns : cost_of(duel);
      if (trial.cost_ns < limit_ns) {
        weighed.push_back(trial);
      }
    }
    return weighed.empty() ? usual_[job]
                           : best_of(weighed, may_stay_ ? usual_ns(job) : HUGE_VAL).config;
  }

  CostSource& source_;
  const Standings& standings_;
  const Effort& effort_;
  bool may_stay_;
  std::vector<Config> usual_;  // by job
};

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
    layouts.resize(source.exact() ? layouts.size() : std::min(layouts.size(), kLayoutsInPlayOff));
    std::vector<Config> winners =
        source.exact() ? ModelledPlayOff(source, standings, options, effort).winners(layouts)
                       : sampled_winners(source, standings, layouts, effort);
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
