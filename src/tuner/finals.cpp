#include "tuner/finals.h"

#include <algorithm>

#include "machine/statistics.h"

namespace rvvtune {
namespace {

struct Final {
  Measurement winner;
  Measurement default_config;
  Measurement sglang;

  // The winner's time over default's, at the bad end of its interval.
  [[nodiscard]] double ratio_at_worst(Timing timing) const {
    const std::vector<double> ratios = paired_ratios(winner.samples_ns, default_config.samples_ns);
    // Too few samples from silicon prove nothing. QEMU's prove nothing however many they are.
    const bool enough = timing != Timing::measured || ratios.size() >= kLeastForInterval;
    return enough ? median_interval(ratios).high : std::max(1.0, std::ranges::max(ratios));
  }
};

// One launch's samples share its luck with addresses, so a gain must also clear a margin.
bool is_gain(double ratio, const CostSource& source) {
  constexpr double kExactMargin = 0.001;
  return ratio < 1 - (source.exact() ? kExactMargin : kEqualWithin);
}

Final time_final(CostSource& source, const Problem& problem, const std::optional<Config>& winner,
                 const SearchOptions& options, const Effort& effort) {
  const Target& target = source.machine().target;
  const Config usual = named_config("default", target, problem, options.baseline_threads);
  std::vector<Config> configs{usual,
                              named_config("sglang", target, problem, options.baseline_threads)};
  if (winner && winner != usual) {
    configs.insert(configs.begin(), *winner);
  }
  const std::vector<Measurement> all = source.measure(problem, configs, effort);
  return {all.front(), all[configs.size() - 2], all[configs.size() - 1]};
}

}  // namespace

std::vector<Outcome> run_finals(CostSource& source, const Standings& standings,
                                const std::optional<std::vector<Config>>& winners,
                                const SearchOptions& options, const Effort& effort) {
  const std::vector<Job>& jobs = standings.jobs();
  const double until_seconds = source.seconds() + effort.seconds;
  std::vector<Final> finals(jobs.size());
  double default_total = 0;
  double winner_total = 0;
  bool default_allowed = true;
  // The quickest problem goes first, and leaves what time it does not need to the others.
  for (std::size_t job = jobs.size(); job-- > 0;) {
    Effort share = effort;
    share.seconds = (until_seconds - source.seconds()) / static_cast<double>(job + 1);
    const auto winner = winners ? std::optional((*winners)[job]) : std::nullopt;
    const Final& final = finals[job] =
        time_final(source, jobs[job].problem, winner, options, share);
    const double usual = jobs[job].calls * median(final.default_config.samples_ns);
    default_total += usual;
    winner_total += usual * final.ratio_at_worst(source.timing());
    default_allowed = default_allowed && standings.may_win(final.default_config.config) &&
                      !standings.failed(job, final.default_config.config);
  }

  std::vector<Outcome> outcomes;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    Final& final = finals[job];
    const Config& usual = final.default_config.config;
    // On another layout the jobs stand or fall together.
    const double ratio = final.winner.config.same_layout(usual)
                             ? final.ratio_at_worst(source.timing())
                             : winner_total / default_total;
    const bool stays = final.winner.config == usual || (default_allowed && !is_gain(ratio, source));
    Outcome outcome{.job = jobs[job],
                    .twins = {},
                    .config_name = stays ? "default" : "",
                    .chosen = stays ? final.default_config : final.winner,
                    .verdict = std::nullopt,
                    .default_config = final.default_config,
                    .sglang = final.sglang,
                    .threads = options.baseline_threads};
    outcome.verdict = source.verify(jobs[job].problem, outcome.chosen.config);
    outcome.extra["kept_default"] = stays;
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

}  // namespace rvvtune
