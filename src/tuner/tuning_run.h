// Tunes several weights within one budget, and keeps the journal.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/outcome.h"
#include "tuner/journal.h"
#include "tuner/search.h"

namespace rvvtune {

struct TuningProgress {
  std::string activity;
  std::size_t trials = 0;
  double done = 0;  // 0 to 1
  std::optional<double> seconds_left;
};

struct TuningHooks {
  std::function<Json(const Outcome&)> result_of;
  std::function<void(const TuningProgress&)> progress = [](const TuningProgress&) {};
  // See CrashLog.
  std::function<void(const std::string&)> if_it_crashes = [](const std::string&) {};
  std::function<bool()> interrupted = [] { return false; };
};

Workload workload_of(const WeightJobs& weight, const Space& space, const Target& target,
                     const SearchOptions& options);

// The budget is on the source's clock, less what the journal says was spent; without one, the
// options' trials bound the search. A weight that the journal has finished is searched further if
// either is now larger. Gives the results in order. After an interruption, those of the weights
// that were begun.
//
// The placement is chosen on `first_of_all`, so that the shards of a run choose alike. If that is
// null, it is chosen on the first of `weights`.
std::vector<Json> tune_weights(CostSource& source, const std::vector<WeightJobs>& weights,
                               const Space& space, const SearchOptions& options,
                               std::optional<double> budget_seconds, Journal& journal,
                               const TuningHooks& hooks, const WeightJobs* first_of_all = nullptr);

}  // namespace rvvtune
