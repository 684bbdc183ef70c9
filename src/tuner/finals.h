// Turns a search's standings into results that can be believed.
//
// The lowest of many noisy costs is too low, and may belong to a config that was only lucky. So the
// leaders first play off on new samples, and the winner is then timed once more, beside the
// baselines and at full size if the time allows. Only those last samples are reported.
#pragma once

#include <optional>
#include <vector>

#include "result/result.h"
#include "tuner/search.h"

namespace rvvtune {

// A config for each job, all on one layout, and each verified. Those that fail are added to
// `standings`. Nothing if no layout has a sound config for every job.
std::optional<std::vector<Config>> play_off(CostSource& source, Standings& standings,
                                            const SearchOptions& options, double seconds,
                                            const SearchHooks& hooks);

// Puts `default` in the place of each of one weight's results that is not reliably faster.
void keep_default_unless_beaten(std::span<Result> results, Timing timing);

// `default` stays where the winners are not reliably faster, unless the space rules it out. A
// baseline that has crashed is left out, and so is a job for which nothing else is left.
std::vector<Result> run_finals(CostSource& source, const Standings& standings,
                               const std::optional<std::vector<Config>>& winners,
                               const SearchOptions& options, const Effort& effort);

}  // namespace rvvtune
