// How --budget and signals bound a modelled run.
#pragma once

#include "run/session.h"

namespace rvvtune {

// Says at once if the budget is less than so many problems can take under the model.
void note_short_budget(const Session& session, std::optional<double> budget_seconds,
                       std::size_t problems);

// For Effort::stop. It is true after an interruption and, in a modelled run with a budget, once
// `share` of that has passed since the session began.
std::function<bool()> stop_after(const Session& session, std::optional<double> budget_seconds,
                                 double share);

}  // namespace rvvtune
