#include "tuner/finals.h"

#include <algorithm>
#include <numeric>

#include "machine/statistics.h"
#include "tuner/opening.h"

namespace rvvtune {
namespace {

struct Final {
  std::optional<Measurement> winner;  // `default`, if the search has none
  std::optional<Measurement> default_config;
  std::optional<Measurement> sglang;
};

// One launch's samples share its luck with addresses, and a model cannot tell close configs apart.
// So a gain must also clear a margin.
bool is_gain(double ratio) { return ratio < 1 - kEqualWithin; }

Final time_final(CostSource& source, const Problem& problem, const std::optional<Config>& winner,
                 const SearchOptions& options, const Effort& effort) {
  const Target& target = source.machine().target;
  const Config usual = options.baseline("default", target, problem);
  const Config sglang = options.baseline("sglang", target, problem);
  std::vector<Config> configs;
  for (const Config& config : {winner.value_or(usual), usual, sglang}) {
    if (std::ranges::count(configs, config) == 0 && !source.guard.has_crashed(problem, config)) {
      configs.push_back(config);
    }
  }
  if (configs.empty()) {
    return {};
  }
  const std::vector<Measurement> all = source.measure(problem, configs, effort);
  const auto of = [&all](const Config& config) {
    const auto found = std::ranges::find(all, config, &Measurement::config);
    return found == all.end() ? std::nullopt : std::optional(*found);
  };
  return {of(winner.value_or(usual)), of(usual), of(sglang)};
}

}  // namespace

double ratio_at_worst(const Measurement& one, const Measurement& other, Timing timing) {
  std::vector<double> ratios = paired_ratios(one.samples_ns, other.samples_ns);
  if (one.modelled && other.modelled) {
    std::ranges::copy(paired_ratios(one.modelled->varied_ns, other.modelled->varied_ns),
                      std::back_inserter(ratios));
    return std::ranges::max(ratios);
  }
  // Too few samples from silicon prove nothing. QEMU's prove nothing however many they are.
  const bool enough = timing != Timing::measured || ratios.size() >= kLeastForInterval;
  return enough ? median_interval(ratios).high : std::max(1.0, std::ranges::max(ratios));
}

void keep_default_unless_beaten(std::span<Result> results, Timing timing) {
  const auto own_ratio = [timing](const Result& result) {
    return result.default_config ? ratio_at_worst(result.chosen, *result.default_config, timing)
                                 : 1;
  };
  double default_total = 0;
  double winner_total = 0;
  for (const Result& result : results) {
    const double usual =
        result.default_config ? result.calls * result.default_config->median_ns() : 0;
    default_total += usual;
    winner_total += usual * own_ratio(result);
  }
  for (Result& result : results) {
    // On another layout the jobs stand or fall together.
    if (result.default_config &&
        !is_gain(result.chosen.config.same_layout(result.default_config->config)
                     ? own_ratio(result)
                     : winner_total / default_total)) {
      result.chosen = *result.default_config;
      result.config_name = "default";
      result.search.value().kept_default = true;
    }
  }
}

std::vector<Result> run_finals(CostSource& source, const Standings& standings,
                               const std::optional<std::vector<Config>>& winners,
                               const SearchOptions& options, const Effort& effort) {
  const Target& target = source.machine().target;
  const std::vector<Job>& jobs = standings.jobs();
  const double until_seconds = source.seconds() + effort.seconds;
  std::vector<std::size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t job) { return jobs[job].problem.m; });

  std::vector<Final> finals(jobs.size());
  // The quickest problem goes first, and leaves what time it does not need to the others.
  for (std::size_t done = 0; done < order.size(); ++done) {
    const std::size_t job = order[done];
    Effort share = effort;
    share.least_rounds = options.least_samples;
    share.seconds = effort.stop() ? 0
                                  : std::max(0.0, until_seconds - source.seconds()) /
                                        static_cast<double>(order.size() - done);
    const auto winner = winners ? std::optional((*winners)[job]) : std::nullopt;
    finals[job] = time_final(source, jobs[job].problem, winner, options, share);
  }

  std::vector<Result> results;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    const Final& final = finals[job];
    if (!final.winner) {
      continue;
    }
    const bool stays =
        final.winner->config == options.baseline("default", target, jobs[job].problem);
    Result& result = results.emplace_back(jobs[job]);
    result.config_name = stays ? "default" : "";
    result.chosen = *final.winner;
    result.default_config = final.default_config;
    result.sglang = final.sglang;
    result.threads = options.baseline_threads;
    result.search = {stays, source.sampled_n(result.problem), 0, standings.trials(job)};
  }
  if (default_may_stay(target, options, standings)) {
    keep_default_unless_beaten(results, source.timing());
  }
  for (Result& result : results) {
    result.complete(source.verify(result.problem, result.chosen.config), options.roofs);
  }
  return results;
}

}  // namespace rvvtune
