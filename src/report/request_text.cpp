#include "report/summary.h"
#include "result/request_time.h"

namespace rvvtune {
namespace {

std::string given_up_text(const Report& report, const RequestTime& whole) {
  std::vector<std::string> slower;
  for (const Result& result : report.results) {
    if (const auto own = request_time({&result, 1}); own && own->given_up_ns > 0) {
      slower.push_back(
          fmt::format("{} ({})", name_of(result), signed_percent(own->ns / own->default_ns - 1)));
    }
  }
  return slower.empty()
             ? "Nothing was given up for it: no problem is slower than with default."
             : fmt::format(
                   "Given up for it, as a layer's one layout or the search space asks: {} in {}.",
                   duration_text(whole.given_up_ns), joined(slower, ", "));
}

}  // namespace

void add_request(Document& document, const Report& report) {
  const std::optional<RequestTime> whole = request_time(report.results);
  if (!whole) {
    return;
  }
  std::vector<std::string> phases;
  for (const char* const phase : {"prefill", "decode"}) {
    if (const auto own = request_time(report.results, phase)) {
      phases.push_back(fmt::format("{} {:.3f}", phase, own->default_ns / own->ns));
    }
  }
  document.end_paragraph();
  if (std::ranges::all_of(report.results,
                          [](const Result& one) { return one.config_name == "default"; })) {
    document.add(
        fmt::format("A request spends {} in these layers, all with default: nothing was gained, "
                    "and nothing given up.",
                    duration_text(whole->ns)));
    return;
  }
  document.add(fmt::format(
      "A request spends {} in these layers, against {} with default. That is {:.3f} times as fast "
      "({:.3f} to {:.3f}){}.",
      duration_text(whole->ns), duration_text(whole->default_ns), whole->default_ns / whole->ns,
      whole->default_ns / whole->high_ns, whole->default_ns / whole->low_ns,
      phases.size() > 1 ? ": " + joined(phases, " and ") : ""));
  document.add(given_up_text(report, *whole));
}

}  // namespace rvvtune
