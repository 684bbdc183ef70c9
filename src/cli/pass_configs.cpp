#include "cli/pass_configs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cli/console.h"
#include "cli/signals.h"
#include "report/schedule_table.h"
#include "tuner/finals.h"
#include "tuner/placement.h"
#include "tuner/tuning_run.h"

namespace rvvtune {
namespace {

std::string machine_fallback(const Machine& machine, const Problem& problem) {
  if (!machine.target.rvv() && !machine.extensions.empty() &&
      machine.extensions.front().starts_with("rv")) {
    return "no RVV 1.0";
  }
  return machine.target.rvv() && !machine.target.zvfh && problem.dtype == RVVGEMM_FP16 ? "no Zvfh"
                                                                                       : "";
}

}  // namespace

std::vector<Phase> phases_of(const PassSetting& setting, const Format& format,
                             const ConfigFinder& find) {
  std::vector<Phase> phases;
  if (setting.tokens.prompt > 0) {
    phases.push_back({"prefill", setting.tokens.prompt, {}});
  }
  if (setting.tokens.generated > 0) {
    phases.push_back({"decode", 1, {}});
  }
  int placement = 0;
  for (const Layer& layer : setting.model.layers) {
    bool found = true;
    for (Phase& phase : phases) {
      const Problem problem = problem_of(layer, format, layer.is_head() ? 1 : phase.tokens, true);
      const std::optional<Config> config = find(problem);
      phase.operators.push_back(
          {layer, problem, config.value_or(Config{}), machine_fallback(setting.machine, problem)});
      placement = config ? config->placement : placement;
      found = found && config && config->same_layout(phases.front().operators.back().config);
    }
    for (Phase& phase : phases) {
      if (Operator& op = phase.operators.back(); !found) {
        op.config = named_config("default", setting.machine.target, op.problem, setting.threads);
        op.fallback = "not tuned, so default";
      }
    }
  }
  // An engine pins its threads once, so a layer that falls back runs as the tuned ones are placed.
  for (Phase& phase : phases) {
    for (Operator& op : phase.operators) {
      op.config.placement = placement;
    }
  }
  return phases;
}

ConfigFinder named_finder(const PassSetting& setting, const std::string& name) {
  return [&setting, name](const Problem& problem) {
    return named_config(name, setting.machine.target, problem, setting.threads);
  };
}

ConfigFinder report_finder(const PassSetting& setting, const Report& report) {
  return [&setting, table = schedule_table(report)](const Problem& problem) {
    const Target& target = setting.machine.target;
    const ScheduleRow* const row = table.find(problem);
    std::optional<Config> config =
        row != nullptr ? config_from(*row, target, problem) : std::nullopt;
    if (config) {
      config->threads = setting.threads.value_or(std::min(config->threads, target.threads));
      config->placement = static_cast<int>(table.placement);
    }
    return config;
  };
}

ConfigFinder searched_finder(const PassSetting& setting, const Format& format, CostSource& source,
                             SearchOptions options, std::optional<double> seconds) {
  constexpr double kFinalsShare = 0.4;
  Selection selection;
  selection.rows = {std::max<std::int64_t>(setting.tokens.prompt, 1), 1};
  selection.rows.resize(setting.tokens.prompt > 1 ? 2 : 1);
  selection.formats = std::vector{format};
  selection.tokens = setting.tokens;
  const std::vector<WeightJobs> weights = select_jobs(setting.model.layers, selection);
  Space space(setting.machine);
  if (setting.threads) {
    space.change("threads", std::to_string(*setting.threads));
  }

  // Layers are alike, so each starts from the winners of the one before.
  std::map<Problem, Config> winners;
  std::map<std::int64_t, Config> latest;  // by M
  options.baseline_threads = setting.threads;
  options.start_from = [&](const Problem& problem) {
    const auto found = latest.find(problem.m);
    return found != latest.end() && try_plan(setting.machine.target, problem, found->second)
               ? std::vector{found->second}
               : std::vector<Config>();
  };
  const double each = seconds.value_or(HUGE_VAL) / static_cast<double>(weights.size());
  const SearchHooks hooks{.stop = interrupted};
  constexpr double kPlacementShare = 0.1;
  options.placement = choose_placement(source, weights.front(), space,
                                       std::min(each * kPlacementShare, 1.0), hooks);
  space.fix_placement(options.placement);
  for (std::size_t i = 0; i < weights.size() && !interrupted(); ++i) {
    const std::vector<Job>& jobs = weights[i].jobs;
    print_progress(
        fmt::format("tuning {} {}", jobs.front().layer, rvvgemm::dtype_info(format.dtype).name),
        static_cast<double>(i) / static_cast<double>(weights.size()), std::nullopt);
    const double until = source.seconds() + each * (1 - kFinalsShare);
    Standings standings(jobs, [&space](const Config& config) { return space.allows(config); });
    source.open(workload_of(weights[i], space, setting.machine.target, options), each);
    search(source, space, options, until, hooks, standings);
    const Effort effort{
        .seconds = std::min(each * kFinalsShare / 2, 1.0), .may_slice = true, .stop = interrupted};
    const auto leaders = play_off(source, standings, effort.seconds, hooks);
    for (const Outcome& outcome : run_finals(source, standings, leaders, options, effort)) {
      Problem problem = outcome.job.problem;
      problem.bias = false;  // layers of one shape share a search, whatever their bias
      if (outcome.verdict && outcome.verdict->passed()) {
        winners[problem] = latest[problem.m] = outcome.chosen.config;
      }
    }
  }
  return [winners](Problem problem) {
    problem.bias = false;
    const auto found = winners.find(problem);
    return found == winners.end() ? std::nullopt : std::optional(found->second);
  };
}

}  // namespace rvvtune
