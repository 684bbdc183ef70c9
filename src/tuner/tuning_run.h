// Tunes several weights within one budget, and keeps the journal.
#pragma once

#include "tuner/journal.h"
#include "tuner/search.h"

namespace rvvtune {

struct TuningHooks {
  std::function<void(const Result&)> found = [](const Result&) {};
  // What it is doing, the share that is done, and the seconds that are left.
  std::function<void(std::string_view, double, std::optional<double>)> progress = [](auto...) {};
  // Before each run of a kernel, the journal's line that would record its crash. It is empty when a
  // crash could not be laid to any job.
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
std::vector<Result> tune_weights(CostSource& source, const std::vector<WeightJobs>& weights,
                                 const Space& space, const SearchOptions& options,
                                 std::optional<double> budget_seconds, Journal& journal,
                                 const TuningHooks& hooks,
                                 const WeightJobs* first_of_all = nullptr);

}  // namespace rvvtune
