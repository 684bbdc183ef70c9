#include "tuner/finals.h"

#include <algorithm>
#include <numeric>

#include "tuner/gain.h"
#include "tuner/opening.h"

namespace rvvtune {
namespace {

// The winner is `default` if the search has none. Nothing if the winner has crashed.
std::optional<Result> time_final(CostSource& source, const Job& job,
                                 const std::optional<Config>& winner, const SearchOptions& options,
                                 Effort effort) {
  const Problem& problem = job.problem;
  const Target& target = source.machine().target;
  const Config usual = options.baseline("default", target, problem);
  const Config sglang =
      problem.has_sglang_kernel() ? options.baseline("sglang", target, problem) : usual;
  std::vector<Config> configs;
  for (const Config& config : {winner.value_or(usual), usual, sglang}) {
    if (!source.guard.has_crashed(problem, config)) {
      add_once(configs, config);
    }
  }
  if (configs.empty()) {
    return std::nullopt;
  }
  if (options.races_ggml) {
    effort.peer =
        ggml_config(target, options.baseline_threads, static_cast<int>(options.placement));
  }
  const std::vector<Measurement> all = source.measure(problem, configs, effort);
  const auto of = [&all](const Config& config) {
    const auto found = std::ranges::find(all, config, &Measurement::config);
    return found == all.end() ? std::nullopt : std::optional(*found);
  };
  const std::optional<Measurement> chosen = of(winner.value_or(usual));
  if (!chosen) {
    return std::nullopt;
  }
  Result result(job);
  result.config_name = chosen->config == usual ? "default" : "";
  result.chosen = *chosen;
  result.default_config = of(usual);
  result.sglang = problem.has_sglang_kernel() ? of(sglang) : std::nullopt;
  result.ggml = effort.peer ? std::optional(all.back()) : std::nullopt;
  result.threads = options.baseline_threads;
  return result;
}

}  // namespace

void keep_default_unless_beaten(std::span<Result> results, Timing timing) {
  std::vector<Duel> duels;
  for (const Result& result : results) {
    if (result.default_config) {
      duels.push_back({result.calls, result.chosen, *result.default_config});
    }
  }
  const Duel* next = duels.data();
  for (Result& result : results) {
    if (!result.default_config) {
      continue;
    }
    const std::span<const Duel> alone(next++, 1);
    // On another layout the jobs stand or fall together.
    const bool apart = result.chosen.config.same_layout(result.default_config->config);
    if (request_ratio(apart ? alone : duels, timing) >= 1) {
      result.chosen = *result.default_config;
      result.config_name = "default";
      result.search.value().kept_default = true;
    }
  }
}

std::vector<Result> run_finals(CostSource& source, const Standings& standings,
                               const std::optional<std::vector<Config>>& winners,
                               const SearchOptions& options, const Effort& effort) {
  const std::vector<Job>& jobs = standings.jobs();
  const double until_seconds = source.seconds() + effort.seconds;
  std::vector<std::size_t> order(jobs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t job) { return jobs[job].problem.m; });

  std::vector<std::optional<Result>> finals(jobs.size());
  // The quickest problem goes first, and leaves what time it does not need to the others.
  for (std::size_t done = 0; done < order.size(); ++done) {
    const std::size_t job = order[done];
    Effort share = effort;
    share.least_rounds = options.least_samples;
    share.seconds = effort.stop() ? 0
                                  : std::max(0.0, until_seconds - source.seconds()) /
                                        static_cast<double>(order.size() - done);
    const auto winner = winners ? std::optional((*winners)[job]) : std::nullopt;
    finals[job] = time_final(source, jobs[job], winner, options, share);
  }

  std::vector<Result> results;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (finals[job]) {
      Result& result = results.emplace_back(*std::move(finals[job]));
      result.search = {result.config_name == "default", source.sampled_n(result.problem), 0,
                       standings.trials(job)};
    }
  }
  if (default_may_stay(source.machine().target, options, standings)) {
    keep_default_unless_beaten(results, source.timing());
  }
  for (Result& result : results) {
    result.complete(source.verify(result.problem, result.chosen.config), options.roofs);
  }
  return results;
}

}  // namespace rvvtune
