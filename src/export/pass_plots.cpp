#include "export/plot.h"

#include <algorithm>

namespace rvvtune {
namespace {

struct PassBar {
  double value;
  std::vector<double> range;  // its two ends, if the pass is modelled
  std::string_view colour;

  [[nodiscard]] double end() const {
    return range.empty() ? value : std::max(value, std::ranges::max(range));
  }
};

// A partial phase has no rate, so it is drawn as milliseconds.
PassBar bar_of(const Pass& pass, const Phase& phase) {
  const auto value_at = [&](auto ns) {
    return phase.tokens_per_s(static_cast<double>(ns)).value_or(static_cast<double>(ns) * 1e-6);
  };
  return {value_at(phase.ns), mapped(phase.range_ns, value_at), config_colour(pass.config)};
}

// A bar for each dtype and config, if any has that phase.
void add_phase_plot(std::vector<Plot>& plots, const Report& report, const std::string& name) {
  constexpr double kRowHeight = 24;
  constexpr double kRoomForLabel = 1.12;
  std::vector<std::string> labels;
  std::vector<PassBar> bars;
  bool partial = false;
  for (const Pass& pass : report.passes) {
    if (const Phase* const phase = pass.phase(name)) {
      labels.push_back(fmt::format("{} {}", pass.dtypes_text(), pass.config));
      bars.push_back(bar_of(pass, *phase));
      partial = phase->partial;
    }
  }
  if (bars.empty()) {
    return;
  }
  std::ranges::reverse(labels);  // the first row is the lowest
  std::ranges::reverse(bars);
  const auto longest = static_cast<double>(std::ranges::max(labels, {}, &std::string::size).size());
  const std::string unit = partial ? "milliseconds, without the layers left out"
                                   : "tokens a second, in the linear layers alone";
  Plot plot("",
            fmt::format("{}, {}, {} for {}", report.model, name, report.timing_name(),
                        report.machine.core),
            {440, kRowHeight * static_cast<double>(bars.size()), 16 + kLetterWidth * longest},
            linear_axis(unit + (bars.front().range.empty() ? "" : "; lines show the range"),
                        std::ranges::max(bars, {}, &PassBar::end).end() * kRoomForLabel),
            category_axis("", labels));
  for (std::size_t row = 0; row < bars.size(); ++row) {
    const PassBar& bar = bars[row];
    const auto y = static_cast<double>(row);
    plot.bar({bar.value, y}, 15, bar.colour);
    if (!bar.range.empty()) {
      plot.whisker({std::ranges::min(bar.range), y}, {std::ranges::max(bar.range), y},
                   kGuideColour);
    }
    plot.label({bar.end(), y}, fmt::format("{:.{}f}", bar.value, bar.value < 10 ? 2 : 1));
  }
  plots.push_back(std::move(plot));
}

}  // namespace

std::vector<Plot> pass_plots(const Report& report) {
  std::vector<Plot> plots;
  add_phase_plot(plots, report, "prefill");
  add_phase_plot(plots, report, "decode");
  return plots;
}

}  // namespace rvvtune
