#include "export/plot.h"

#include <algorithm>

namespace rvvtune {
namespace {

// A bar for each dtype and config.
std::optional<Plot> phase_plot(const Report& report, const std::string& name) {
  constexpr double kRowHeight = 24;
  constexpr double kRoomForLabel = 1.12;
  std::vector<std::string> labels;
  std::vector<std::pair<double, std::string_view>> bars;
  for (const Pass& pass : report.passes) {
    if (const Phase* const phase = pass.phase(name)) {
      labels.push_back(fmt::format("{} {}", pass.dtypes_text(), pass.config));
      bars.emplace_back(
          phase->tokens_per_s(),
          series_colour(pass.config == "sglang" ? 1 : (pass.config == "default" ? 2 : 0)));
    }
  }
  if (bars.empty()) {
    return std::nullopt;
  }
  std::ranges::reverse(labels);  // the first row is the lowest
  std::ranges::reverse(bars);
  const auto longest = static_cast<double>(std::ranges::max(labels, {}, &std::string::size).size());
  Plot plot("",
            fmt::format("{}, {}, {} for {}", report.model, name, report.timing_name(),
                        report.machine.core),
            {440, kRowHeight * static_cast<double>(bars.size()), 16 + kLetterWidth * longest},
            linear_axis("tokens a second, in the linear layers alone",
                        std::ranges::max(bars).first * kRoomForLabel),
            category_axis("", labels));
  for (std::size_t row = 0; row < bars.size(); ++row) {
    const Point end{bars[row].first, static_cast<double>(row)};
    plot.bar(end, 15, bars[row].second);
    plot.label(end, fmt::format("{:.{}f}", end.x, end.x < 10 ? 2 : 1));
  }
  return plot;
}

}  // namespace

std::vector<Plot> pass_plots(const Report& report) {
  std::vector<Plot> plots;
  for (const char* const name : {"prefill", "decode"}) {
    if (std::optional<Plot> plot = phase_plot(report, name)) {
      plots.push_back(std::move(*plot));
    }
  }
  return plots;
}

}  // namespace rvvtune
