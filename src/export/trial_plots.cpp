#include "export/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "report/summary.h"
#include "result/result.h"

namespace rvvtune {
namespace {

// The GFLOP/s of the sound trials, by one parameter's value.
using SpeedsByValue = std::map<int, std::set<double>>;

std::vector<Trial> timed_trials(const Result& result) {
  std::vector<Trial> trials(result.trials().begin(), result.trials().end());
  std::erase_if(trials, [](const Trial& trial) {
    return trial.status != TrialStatus::timed || trial.cost_ns < 1 || !is_known(trial.config);
  });
  return trials;
}

SpeedsByValue speeds_by(int Config::* field, const Result& result,
                        const std::vector<Trial>& trials) {
  SpeedsByValue speeds;
  for (const Trial& trial : trials) {
    speeds[trial.config.*field].insert(result.gflops(trial.cost_ns));
  }
  return speeds;
}

double best_speed(const SpeedsByValue& speeds) {
  double best = 0;
  for (const auto& [value, of_value] : speeds) {
    best = std::max(best, *of_value.rbegin());
  }
  return best;
}

struct ScalingLine {
  const Result* result;
  SpeedsByValue speeds;
};

std::string thread_plot(const std::string& title, const std::vector<ScalingLine>& lines) {
  double most_speed = 0;
  int most_threads = 0;
  for (const ScalingLine& line : lines) {
    most_speed = std::max(most_speed, best_speed(line.speeds));
    most_threads = std::max(most_threads, line.speeds.rbegin()->first);
  }
  Axis threads = linear_axis("threads", most_threads);
  std::erase_if(threads.ticks,
                [](const Tick& tick) { return tick.value != std::floor(tick.value); });
  Plot plot("", title, {280, 200, 56, 110}, threads, linear_axis("GFLOP/s", most_speed));
  for (std::size_t series = 0; series < lines.size(); ++series) {
    const auto& [result, speeds] = lines[series];
    std::vector<Point> best;
    for (const auto& [count, of_count] : speeds) {
      best.push_back({static_cast<double>(count), *of_count.rbegin()});
      plot.dot(
          best.back(), 3, series_colour(series),
          fmt::format("{}, {} threads: {:.2f} GFLOP/s", name_of(*result), count, best.back().y));
    }
    plot.line(best, series_colour(series));
    plot.legend(result->layer, series_colour(series));
  }
  return plot.svg();
}

std::string parameter_plot(const Parameter& parameter, const SpeedsByValue& speeds) {
  constexpr double kValueWidth = 44;
  constexpr double kLeastWidth = 150;
  constexpr std::string_view kOtherTrials = "#b5b5b5";
  std::vector<std::string> labels;
  for (const auto& [value, of_value] : speeds) {
    labels.push_back(parameter.text(value));
  }
  const Axis y = linear_axis("GFLOP/s", best_speed(speeds));
  const Frame frame{std::max(kLeastWidth, kValueWidth * static_cast<double>(labels.size())), 120};
  Plot plot("", parameter.name, frame, category_axis("", labels), y);
  std::vector<Point> best;
  for (const auto& [value, of_value] : speeds) {
    const auto x = static_cast<double>(best.size());
    double drawn = -y.high;
    for (const double speed : of_value) {
      if (speed - drawn >= y.high / frame.area_height) {  // one dot a pixel is enough
        plot.dot({x, drawn = speed}, 2, kOtherTrials, "");
      }
    }
    best.push_back({x, *of_value.rbegin()});
    plot.dot(best.back(), 3.5, series_colour(0),
             fmt::format("{}={}: at best {:.2f} GFLOP/s", parameter.name, parameter.text(value),
                         best.back().y));
  }
  plot.line(best, series_colour(0));
  return plot.svg();
}

}  // namespace

std::string thread_plots(const Report& report) {
  std::map<std::pair<std::string, std::int64_t>, std::vector<ScalingLine>> groups;
  for (const Result& result : report.results) {
    if (auto speeds = speeds_by(&Config::threads, result, timed_trials(result));
        speeds.size() > 1) {
      groups[{describe_format(result.problem), result.problem.m}].push_back(
          {&result, std::move(speeds)});
    }
  }
  std::string plots;
  for (const auto& [key, lines] : groups) {
    plots += thread_plot(fmt::format("{}, M={}, {}", key.first, key.second, report.timing_name()),
                         lines);
  }
  return plots;
}

std::string parameter_plots(const Result& result) {
  const std::vector<Trial> trials = timed_trials(result);
  std::string plots;
  for (const Parameter& parameter : parameters()) {
    if (const auto speeds = speeds_by(parameter.field, result, trials); speeds.size() > 1) {
      plots += parameter_plot(parameter, speeds);
    }
  }
  return plots;
}

}  // namespace rvvtune
