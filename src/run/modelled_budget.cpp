#include "run/modelled_budget.h"

#include "run/console.h"
#include "run/signals.h"

namespace rvvtune {

void note_short_budget(const Session& session, std::optional<double> budget_seconds,
                       std::size_t problems) {
  const double least = kLeastModelledSeconds * static_cast<double>(problems);
  if (session.modelled() && budget_seconds && *budget_seconds < least) {
    print_note(fmt::format(
        "note: the budget of {:g} s may not be kept. Modelling and verifying a problem is never "
        "cut, and for an LLM's layer takes about {:g} s, so allow {:g} s for {} problem{}",
        *budget_seconds, kLeastModelledSeconds, least, problems, problems == 1 ? "" : "s"));
  }
}

std::function<bool()> stop_after(const Session& session, std::optional<double> budget_seconds,
                                 double share) {
  const double end = session.modelled() && budget_seconds ? *budget_seconds * share : HUGE_VAL;
  return [&session, end] { return interrupted() || session.seconds() > end; };
}

}  // namespace rvvtune
