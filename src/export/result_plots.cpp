#include "export/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/summary.h"

namespace rvvtune {
namespace {

// Those that any result has.
std::set<std::string_view> baselines_in(const std::vector<const Result*>& results) {
  std::set<std::string_view> names;
  for (const Result* const result : results) {
    for (const auto& [name, timed] : result->baselines()) {
      names.insert(name);
    }
  }
  return names;
}

// Its bounds are its median where the samples are too few for an interval.
Interval speed_up_over(const Measurement& baseline, const Result& result) {
  const double gain = baseline.median_ns() / result.chosen.median_ns();
  if (!baseline.modelled && baseline.samples_ns.size() < kLeastForInterval) {
    return {gain, gain, gain};
  }
  const Interval ratio = time_ratio(result.problem, baseline, result.problem, result.chosen);
  return {gain, std::min(gain, ratio.low), std::max(gain, ratio.high)};
}

double intensity_of(const Result& result) {
  return 2 * result.problem.macs() / result.problem.weight_bytes();
}

Plot roofline_of(const Report& report, const std::string& dtype,
                 const std::vector<const Result*>& results) {
  Roofs roofs = report.roofs.value_or(Roofs());
  const double peak = 2 * highest_rate(roofs.macs_per_ns[dtype]);
  const double bandwidth = highest_rate(roofs.bytes_per_ns);
  const bool has_roof = peak > 0 && bandwidth > 0;
  std::vector<double> intensities(has_roof ? 1 : 0, peak / bandwidth);
  std::vector<double> speeds(has_roof ? 1 : 0, peak);
  for (const Result* result : results) {
    intensities.push_back(intensity_of(*result));
    speeds.push_back(result->gflops(result->chosen.median_ns()));
    if (const auto bounds = time_bounds(result->chosen)) {
      speeds.insert(speeds.end(), {result->gflops(bounds->high), result->gflops(bounds->low)});
    }
    for (const auto& [name, timed] : result->baselines()) {
      speeds.push_back(result->gflops(timed->median_ns()));
    }
  }
  constexpr double kRoom = 1.3;
  const Axis x = log_axis("FLOP a byte of weights", std::ranges::min(intensities) / kRoom,
                          std::ranges::max(intensities) * kRoom);
  const Axis y =
      log_axis("GFLOP/s", std::ranges::min(speeds) / kRoom, std::ranges::max(speeds) * kRoom);
  Plot plot("roofline-" + dtype,
            fmt::format("{}, {} for {}", dtype, report.timing_name(), report.machine.core),
            {440, 280, 56, 190}, x, y);
  if (has_roof) {
    const double start = std::max(x.low, y.low / bandwidth);
    plot.line({{start, start * bandwidth}, {peak / bandwidth, peak}, {x.high, peak}}, kGuideColour);
    plot.legend(fmt::format("{:.3g} GB/s, {:.4g} GFLOP/s", bandwidth, peak), kGuideColour);
  }

  // The largest dots first, so that equal speeds show as rings.
  std::map<std::int64_t, Point> lowest_of_batch;
  for (const Result* result : results) {
    const auto add = [&](std::string_view name, const Measurement& timed, double radius,
                         std::string_view colour) {
      const Point at{intensity_of(*result), result->gflops(timed.median_ns())};
      plot.dot(at, radius, colour,
               fmt::format("{}, {}: {:.2f} GFLOP/s", name_of(*result), name, at.y));
      Point& lowest = lowest_of_batch.try_emplace(result->problem.m, at).first->second;
      lowest = at.y < lowest.y ? at : lowest;
    };
    for (const auto& [name, timed] : result->baselines()) {
      add(name, *timed, name == "sglang" ? 6 : 4.5, config_colour(name));
    }
    add(result->chosen.kernel, result->chosen, 3, series_colour(0));
    if (const auto bounds = time_bounds(result->chosen)) {
      const double at = intensity_of(*result);
      plot.whisker({at, result->gflops(bounds->high)}, {at, result->gflops(bounds->low)},
                   series_colour(0));
    }
  }
  for (const auto& [m, at] : lowest_of_batch) {
    plot.label(at, fmt::format("M={}", m));
  }
  plot.legend(!time_bounds(results.front()->chosen)
                  ? "this config"
                  : (report.timing == Timing::modelled ? "this config, and its range"
                                                       : "this config, 95% interval"),
              series_colour(0));
  for (const std::string_view name : baselines_in(results)) {
    plot.legend(name, config_colour(name));
  }
  return plot;
}

}  // namespace

std::vector<Plot> roofline_plots(const Report& report) {
  std::map<rvvgemm_dtype, std::vector<const Result*>> by_dtype;
  for (const Result& result : report.results) {
    by_dtype[result.problem.dtype].push_back(&result);
  }
  return mapped(by_dtype, [&](const auto& one) {
    return roofline_of(report, dtype_name(one.first), one.second);
  });
}

std::vector<Plot> speed_up_plots(const Report& report) {
  std::vector<std::string> names = mapped(report.results, name_of);
  double most = 0;
  for (const Result& result : report.results) {
    for (const auto& [name, timed] : result.baselines()) {
      most = std::max(most, speed_up_over(*timed, result).high);
    }
  }
  if (most == 0) {
    return {};
  }
  std::ranges::reverse(names);
  constexpr double kBarPitch = 15;
  constexpr double kRoomForLabel = 1.12;
  const std::set<std::string_view> baselines =
      baselines_in(mapped(report.results, [](const Result& result) { return &result; }));
  const double bars = baselines.contains("sglang") && baselines.contains("ggml") ? 3 : 2;
  const auto rows = static_cast<double>(names.size());
  const auto longest = static_cast<double>(std::ranges::max(names, {}, &std::string::size).size());
  Plot plot("speed-up",
            fmt::format("{}, {} for {}", report.model.empty() ? "Speed-up" : report.model,
                        report.timing_name(), report.machine.core),
            {440, kBarPitch * bars * rows, 16 + kLetterWidth * longest, 110},
            linear_axis(report.timing == Timing::modelled
                            ? "speed-up; whiskers: with any one assumed constant wrong"
                            : "speed-up; whiskers: 95% interval",
                        std::max(1.0, most) * kRoomForLabel),
            category_axis("", names));
  double row = rows;
  for (const Result& result : report.results) {
    row -= 1;
    for (const auto& [name, timed] : result.baselines()) {
      const Interval gain = speed_up_over(*timed, result);
      const double from_top = name == "default" ? bars - 1 : (name == "ggml" ? bars - 2 : 0);
      const double y = row + 0.8 * ((bars - 1) / 2 - from_top) / bars;
      plot.bar({gain.median, y}, 11, config_colour(name));
      if (gain.low < gain.high) {
        plot.whisker({gain.low, y}, {gain.high, y}, "#000");
      }
      plot.label({gain.high, y}, fmt::format("{:.2f}x", gain.median));
    }
  }
  plot.line({{1, -0.5}, {1, rows - 0.5}}, kGuideColour);
  for (const std::string_view name : baselines) {
    plot.legend(fmt::format("over {}", name), config_colour(name));
  }
  return {plot};
}

}  // namespace rvvtune
