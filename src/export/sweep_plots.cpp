#include "export/plot.h"

#include <algorithm>

#include "report/summary.h"

namespace rvvtune {
namespace {

double speed_of(const Result* result) { return result->gflops(result->chosen.median_ns()); }

// In GFLOP/s: the table's interval of the change, or for a measured reference that of its time.
std::optional<Interval> speed_bounds(const Result* result) {
  const Measurement& timed = result->chosen;
  if (timed.modelled ? timed.cut_short() : timed.samples_ns.size() < kLeastForInterval) {
    return std::nullopt;
  }
  const Interval time = (result->point ? result->point->time_ratio : std::nullopt)
                            .value_or(median_interval(timed.samples_ns));
  const double speed = speed_of(result);
  return time.low < time.high ? std::optional(Interval{speed, speed * time.median / time.high,
                                                       speed * time.median / time.low})
                              : std::nullopt;
}

std::string speed_text(double speed) { return fmt::format("{:.{}f}", speed, speed < 10 ? 2 : 1); }

double longest(const std::vector<std::string>& labels) {
  constexpr double kCapitalWidth = 1.25 * kLetterWidth;  // a macro's name has capitals
  return kCapitalWidth *
         static_cast<double>(std::ranges::max(labels, {}, &std::string::size).size());
}

double width_for(const std::vector<std::string>& labels) {
  constexpr double kLeastColumn = 80;
  return std::max(kLeastColumn, longest(labels) + 12) * static_cast<double>(labels.size());
}

// Past the end for a value that the report does not list.
double place_of(const std::string& value, const std::vector<std::string>& values) {
  return static_cast<double>(std::ranges::find(values, value) - values.begin());
}

Plot curve(const std::string& title, const Varied& along,
           const std::vector<const Result*>& points) {
  double most = 0;
  std::vector<Point> own;
  std::vector<Point> usual;
  for (const Result* const result : points) {
    own.push_back({place_of(value_of(*result, along), along.values), speed_of(result)});
    if (result->default_config) {
      usual.push_back({own.back().x, result->gflops(result->default_config->median_ns())});
    }
    most = std::max({most, own.back().y, usual.empty() ? 0 : usual.back().y,
                     speed_bounds(result).value_or(Interval{}).high});
  }
  Plot plot("", title,
            {std::max(360.0, width_for(along.values)), 220, 56, usual.empty() ? 24.0 : 110.0},
            category_axis(along.name, along.values),
            linear_axis("GFLOP/s, with its interval", most * 1.05));
  if (!usual.empty()) {
    plot.line(usual, kGuideColour);
    plot.legend("your kernel", series_colour(0));
    plot.legend("default", kGuideColour);
  }
  plot.line(own, series_colour(0));
  for (std::size_t index = 0; index < points.size(); ++index) {
    plot.dot(own[index], 3.5, series_colour(0),
             fmt::format("{}: {:.2f} GFLOP/s", name_of(*points[index]), own[index].y));
    if (const auto bounds = speed_bounds(points[index])) {
      plot.whisker({own[index].x, bounds->low}, {own[index].x, bounds->high}, series_colour(0));
    }
  }
  return plot;
}

// The first varied thing goes across, and each combination of the others is a row.
Plot heat_map(const std::string& title, const std::vector<Varied>& varied,
              const std::vector<const Result*>& points) {
  constexpr double kRowHeight = 40;
  const auto row_of = [&varied](const Result* result) {
    Settings others;
    for (const Varied& one : std::span(varied).subspan(1)) {
      others[one.name] = value_of(*result, one);
    }
    return describe(others);
  };
  const auto rows = mapped(points_of({varied.begin() + 1, varied.end()}),
                           [](const Settings& row) { return describe(row); });
  const Varied& across = varied.front();
  Axis x = category_axis(across.name + " (an empty cell cannot run)", across.values);
  x.title = points.size() == rows.size() * across.values.size() ? across.name : x.title;
  Plot plot("", title + ", in GFLOP/s",
            {std::max(240.0, width_for(across.values)),
             kRowHeight * static_cast<double>(rows.size()), 16 + longest(rows)},
            x, category_axis("", rows));
  const auto [slowest, fastest] = std::ranges::minmax(points, {}, speed_of);
  // Differences of a few per cent, which may be noise, do not get the whole range of colours.
  const double cold = std::min(speed_of(slowest), 0.8 * speed_of(fastest));
  for (const Result* const result : points) {
    const auto bounds = speed_bounds(result);
    plot.cell(
        {place_of(value_of(*result, across), across.values), place_of(row_of(result), rows)},
        (speed_of(result) - cold) / (speed_of(fastest) - cold), speed_text(speed_of(result)),
        bounds ? fmt::format("{} to {}", speed_text(bounds->low), speed_text(bounds->high)) : "");
  }
  return plot;
}

}  // namespace

std::vector<Plot> sweep_plots(const Report& report) {
  std::vector<Varied> varied = report.sweep ? report.sweep->varied : std::vector<Varied>();
  std::erase_if(varied, [](const Varied& one) { return one.values.size() < 2; });
  std::vector<Plot> plots;
  for (const auto& [name, points] : varied.empty() ? std::vector<Series>() : series_of(report)) {
    const std::string title =
        fmt::format("{}, {} for {}", name, report.timing_name(), report.machine.core);
    plots.push_back(varied.size() == 1 ? curve(title, varied.front(), points)
                                       : heat_map(title, varied, points));
  }
  return plots;
}

}  // namespace rvvtune
