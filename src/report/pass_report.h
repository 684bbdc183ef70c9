// The passes of the `model` command as JSON, as tables and as a trace.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "forward/pass.h"
#include "machine/roofs.h"

namespace rvvtune {

inline constexpr const char* kPassScope =
    "Linear layers only, so an upper bound on an engine's speed.";

struct Pass {
  std::string config;  // "sglang", "default" or "tuned"
  std::vector<Phase> phases;
  PassTimes times;
  bool ran;  // for real, and not in a model
};

Json pass_json(const Pass& pass, const std::optional<Roofs>& roofs);

// Of a list of pass_json, in which the passes of a dtype are neighbours.
std::string passes_text(const Json& passes);

// Chrome's trace events, which Perfetto opens: a process for each pass, and one run of each phase.
Json passes_trace(const std::vector<Pass>& passes, const std::string& title);

}  // namespace rvvtune
