#include "export/plot.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "report/summary.h"

namespace rvvtune {
namespace {

// Trials that differ in one parameter alone, with their GFLOP/s by its value.
struct Slice {
  Config held;
  Rates speeds;
};

// Of the slices with at least two trials, the one with the most, and then with the fastest.
Slice slice_along(int Config::* field, const Result& result) {
  std::map<Config, Slice> slices;
  for (const Trial& trial : result.trials()) {
    if (trial.status == TrialStatus::timed && trial.cost_ns >= 1 && is_known(trial.config)) {
      Config others = trial.config;
      others.*field = 0;
      slices.try_emplace(others, Slice{trial.config, {}})
          .first->second.speeds[trial.config.*field] = result.gflops(trial.cost_ns);
    }
  }
  Slice chosen;
  for (const auto& [others, slice] : slices) {
    if (slice.speeds.size() > 1 &&
        std::pair(slice.speeds.size(), highest_rate(slice.speeds)) >
            std::pair(chosen.speeds.size(), highest_rate(chosen.speeds))) {
      chosen = slice;
    }
  }
  return chosen;
}

void draw(Plot& plot, const Parameter& parameter, const Slice& slice, std::size_t series,
          bool by_value) {
  std::vector<Point> line;
  for (const auto& [value, speed] : slice.speeds) {
    Config config = slice.held;
    config.*parameter.field = value;
    line.push_back({by_value ? value : static_cast<double>(line.size()), speed});
    plot.dot(line.back(), 3.5, series_colour(series),
             fmt::format("{:.2f} GFLOP/s with {}", speed, describe(config)));
  }
  plot.line(line, series_colour(series));
}

Plot thread_plot(const std::string& title,
                 const std::vector<std::pair<std::string, Slice>>& lines) {
  double most_speed = 0;
  int most_threads = 0;
  for (const auto& [layer, slice] : lines) {
    most_speed = std::max(most_speed, highest_rate(slice.speeds));
    most_threads = std::max(most_threads, slice.speeds.rbegin()->first);
  }
  Axis threads = linear_axis("threads", most_threads);
  std::erase_if(threads.ticks,
                [](const Tick& tick) { return tick.value != std::floor(tick.value); });
  Plot plot("", title, {280, 200, 56, 110}, threads, linear_axis("GFLOP/s", most_speed));
  for (std::size_t series = 0; series < lines.size(); ++series) {
    draw(plot, parameter_named("threads"), lines[series].second, series, true);
    plot.legend(lines[series].first, series_colour(series));
  }
  return plot;
}

Plot parameter_plot(const Parameter& parameter, const Slice& slice) {
  constexpr double kValueWidth = 48;
  constexpr double kLeastWidth = 150;
  const auto labels =
      mapped(slice.speeds, [&](const auto& one) { return parameter.text(one.first); });
  Plot plot("", parameter.name,
            {std::max(kLeastWidth, kValueWidth * static_cast<double>(labels.size())), 120},
            category_axis("", labels), linear_axis("GFLOP/s", highest_rate(slice.speeds)));
  draw(plot, parameter, slice, 0, false);
  return plot;
}

}  // namespace

std::vector<Plot> thread_plots(const Report& report) {
  std::map<std::pair<std::string, std::int64_t>, std::vector<std::pair<std::string, Slice>>> groups;
  for (const Result& result : report.results) {
    if (Slice slice = slice_along(&Config::threads, result); !slice.speeds.empty()) {
      groups[{describe_format(result.problem), result.problem.m}].emplace_back(result.layer,
                                                                               std::move(slice));
    }
  }
  return mapped(groups, [&](const auto& group) {
    const auto& [format, m] = group.first;
    return thread_plot(fmt::format("{}, M={}, {}", format, m, report.timing_name()), group.second);
  });
}

std::vector<Plot> parameter_plots(const Result& result) {
  std::vector<Plot> plots;
  for (const Parameter& parameter : parameters()) {
    if (const Slice slice = slice_along(parameter.field, result); !slice.speeds.empty()) {
      plots.push_back(parameter_plot(parameter, slice));
    }
  }
  return plots;
}

}  // namespace rvvtune
