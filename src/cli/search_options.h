// The options that say how and where to search.
#pragma once

#include "cli/workload_options.h"
#include "tuner/search.h"

namespace rvvtune {

struct SearchFlags {
  Seconds budget;
  Given trials;
  Given strategy;
  Given seed;
  Given space_file;
  Given start_from;
  std::map<std::string, Given> values;  // by parameter

  void add_to(Command& command);

  [[nodiscard]] bool for_sglang() const;
  [[nodiscard]] Space space(const Session& session) const;
  [[nodiscard]] SearchOptions options(Session& session, const Space& searched) const;

  // None if only trials bound the search.
  [[nodiscard]] std::optional<double> budget_seconds() const;
};

}  // namespace rvvtune
