#include "cli/search_options.h"

#include <algorithm>

#include "input/error.h"
#include "input/json.h"
#include "input/words.h"

namespace rvvtune {
namespace {

// The report's winner for the nearest problem, then its next best trials on this very problem.
std::vector<Config> starting_configs(const Report& report, const Target& target,
                                     const Problem& problem) {
  constexpr std::size_t kMostConfigs = 6;
  const Result* const result = nearest_result(report, problem);
  if (result == nullptr) {
    return {};
  }
  std::vector<Trial> trials(result->trials().begin(), result->trials().end());
  std::ranges::stable_sort(trials, {}, &Trial::cost_ns);
  trials.insert(trials.begin(), {result->chosen.config, TrialStatus::timed, 0, 0, ""});

  std::vector<Config> configs;
  for (Trial& trial : trials) {
    trial.config.threads = std::min(trial.config.threads, target.threads);
    if (configs.size() < kMostConfigs && trial.status == TrialStatus::timed &&
        try_plan(target, problem, trial.config)) {
      add_once(configs, trial.config);
    }
  }
  return configs;
}

}  // namespace

void SearchFlags::add_to(Command& command) {
  command.add("--budget", &budget, "TIME",
              "For the whole run, such as 500ms, 60s or 2m (default: 60s)");
  command.add("--trials", &trials, "N", "The most trials of a problem; alone, it lifts the budget");
  command.add("--strategy", &strategy, "NAME", "guided (default), exhaustive or random");
  command.add("--seed", &seed, "N", "Of the search's order (default: 1)");
  command.add("--start-from", &start_from, "REPORT", "Try that report's best configs first");
  command
      .add("--space", &space_file, "FILE|sglang",
           "JSON with a list of values for any of the parameters below; or only what SGLang's "
           "build can take")
      .group = "Search space";
  for (const Parameter& parameter : parameters()) {
    std::string flag = "--" + parameter.name;
    std::ranges::replace(flag, '_', '-');
    const std::string help =
        parameter.words.empty() ? "" : fmt::format(": {}", joined(parameter.words, ", "));
    command.add(flag, &values[parameter.name], "LIST", "Values of " + parameter.name + help).group =
        "Search space";
  }
}

bool SearchFlags::for_sglang() const { return space_file && lower_case(*space_file) == "sglang"; }

Space SearchFlags::space(const Session& session) const {
  Space space = session.usual_space();
  if (for_sglang()) {
    const bool others = std::ranges::any_of(
        values, [](const auto& value) { return value.second && value.first != "threads"; });
    if (others || start_from) {
      throw InputError(
          "--space sglang searches RVV_L1_CACHE_KB and the threads, which is all that SGLang's "
          "build takes; "
          "leave out --start-from and every parameter but --threads");
    }
    space.narrow_to_sglang();
  } else if (space_file) {
    const Json file = read_json(*space_file, kMostSettingsBytes);
    space.change(Field(file, *space_file));
  }
  for (const auto& [parameter, list] : values) {
    if (list) {
      space.change(parameter, *list);
    }
  }
  return space;
}

SearchOptions SearchFlags::options(Session& session, const Space& searched) const {
  constexpr std::int64_t kMostTrials = 10'000'000;
  constexpr std::int64_t kMostSeed = std::int64_t{1} << 53;  // what a JSON number holds
  SearchOptions options;
  // SGLang takes one setting for all layers, so they must all try the same ones.
  const char* const usual = for_sglang() ? "exhaustive" : "guided";
  options.strategy =
      static_cast<Strategy>(choose("strategy", strategy.value_or(usual), kStrategyNames));
  options.seed =
      static_cast<std::uint64_t>(parse_integer("--seed", seed.value_or("1"), 0, kMostSeed));
  if (trials) {
    options.trials = static_cast<std::size_t>(parse_integer("--trials", *trials, 1, kMostTrials));
  }
  if (const std::optional<double> seconds = budget_seconds(); session.modelled() && !trials) {
    constexpr double kTrialsASecond = 2;  // roughly, with an empty cache
    constexpr double kLeastTrials = 4;
    // The points of a user's kernel share the budget.
    options.trials = static_cast<std::size_t>(std::max(
        kLeastTrials,
        seconds.value_or(0) * kTrialsASecond / static_cast<double>(session.kernel_points())));
    // Without a clock, a whole model gets as many trials as two layers in both phases.
    options.trials_in_all = budget || options.strategy == Strategy::exhaustive
                                ? std::nullopt
                                : std::optional(4 * *options.trials);
  }
  if (searched.is_chosen(&Config::threads)) {
    options.baseline_threads = searched.values(&Config::threads).back();
  }
  if (start_from) {
    const auto report = std::make_shared<Report>(session.load_configs(*start_from));
    for (const Result& result : report->results) {
      if (!try_plan(session.target(), result.problem, result.chosen.config)) {
        session.warn(fmt::format("{}: {} for {} no longer exists here, and is not tried",
                                 *start_from, result.chosen.kernel, describe(result.problem)));
      }
    }
    options.start_from = [report, target = session.target()](const Problem& problem) {
      return starting_configs(*report, target, problem);
    };
  }
  return options;
}

std::optional<double> SearchFlags::budget_seconds() const {
  return trials && !budget ? std::nullopt : std::optional(budget.value_or(60));
}

}  // namespace rvvtune
