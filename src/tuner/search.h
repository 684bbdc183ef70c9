// Searches the configs of one weight.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "measure/cost_source.h"
#include "tuner/proposer.h"

namespace rvvtune {

struct SearchOptions {
  Strategy strategy = Strategy::guided;
  std::uint64_t seed = 1;
  std::optional<std::size_t> trials;  // for each problem
  // If set, the problems share so many by their time in a request, and `trials` is the most of one.
  std::optional<std::size_t> trials_in_all = std::nullopt;
  std::optional<int> baseline_threads;
  std::function<std::vector<Config>(const Problem&)> start_from = [](const Problem&) {
    return std::vector<Config>();
  };
  Placement placement = Placement::compact;   // of every config: see placement.h
  std::size_t least_samples = 1;              // of each config in the finals
  std::optional<Roofs> roofs = std::nullopt;  // for the results
  bool races_ggml = false;                    // in the finals, as the source's peer

  // "default" or "sglang", as this run times it.
  [[nodiscard]] Config baseline(std::string_view name, const Target& target,
                                const Problem& problem) const;
};

// What a caller may do around each trial.
struct SearchHooks {
  std::function<void(std::size_t job, const Trial&)> ended = [](std::size_t, const Trial&) {};
  std::function<bool()> stop = [] { return false; };
};

// Adds trials to `standings` until the source's clock reaches `until_seconds`, the trials run out
// or the space does. Where `default` may not win, one config that may is tried however little time
// there is. `most_trials` are by job. Gives the number of candidates of each job.
std::vector<std::size_t> search(CostSource& source, const Space& space,
                                const SearchOptions& options, double until_seconds,
                                std::span<const std::size_t> most_trials, const SearchHooks& hooks,
                                Standings& standings);

}  // namespace rvvtune
