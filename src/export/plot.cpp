#include "export/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/escapes.h"

namespace rvvtune {
namespace {

constexpr double kTopMargin = 34;
constexpr double kBottomMargin = 44;
constexpr double kRightMargin = 18;
constexpr double kLineHeight = 18;

// Keeps the ticks few, whatever a report holds.
double plottable(double value) { return std::isnan(value) ? 1 : std::clamp(value, 1e-9, 1e12); }

std::string text_element(Point at, std::string_view anchor, std::string_view text,
                         std::string_view attributes = "") {
  if (text.empty()) {
    return "";
  }
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\"{}>{}</text>\n", at.x, at.y,
                     anchor, attributes, html_text(text));
}

std::string grid_line(Point from, Point to) {
  return fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"#e6e6e6\"/>\n", from.x,
                     from.y, to.x, to.y);
}

}  // namespace

double Axis::share(double value) const {
  const auto scaled = [this](double number) { return logarithmic ? std::log(number) : number; };
  return (scaled(std::fmin(std::fmax(value, low), high)) - scaled(low)) /
         (scaled(high) - scaled(low));
}

Axis linear_axis(std::string title, double most) {
  constexpr double kMostSteps = 6;
  const double least_step = plottable(most) / kMostSteps;
  const double decade = std::pow(10, std::floor(std::log10(least_step)));
  constexpr std::array kSteps{1.0, 2.0, 5.0, 10.0};
  const double step =
      decade * *std::lower_bound(kSteps.begin(), kSteps.end() - 1, least_step / decade);
  const auto steps = static_cast<int>(std::ceil(plottable(most) / step));
  Axis axis{std::move(title), 0, steps * step, false, {}};
  for (int tick = 0; tick <= steps; ++tick) {
    axis.ticks.push_back({tick * step, fmt::format("{:g}", tick * step)});
  }
  return axis;
}

Axis log_axis(std::string title, double least, double most) {
  const auto first = static_cast<int>(std::floor(std::log10(plottable(least))));
  const int last = std::max(first + 1, static_cast<int>(std::ceil(std::log10(plottable(most)))));
  Axis axis{std::move(title), std::pow(10, first), std::pow(10, last), true, {}};
  for (int power = first; power <= last; ++power) {
    axis.ticks.push_back({std::pow(10, power), fmt::format("{:g}", std::pow(10, power))});
  }
  return axis;
}

Axis category_axis(std::string title, const std::vector<std::string>& labels) {
  Axis axis{std::move(title), -0.5, static_cast<double>(labels.size()) - 0.5, false, {}};
  for (const std::string& label : labels) {
    axis.ticks.push_back({static_cast<double>(axis.ticks.size()), label});
  }
  return axis;
}

std::string_view series_colour(std::size_t series) {
  constexpr std::array<std::string_view, 7> kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                     "#d55e00", "#56b4e9", "#000000"};
  return kColours.at(series % kColours.size());
}

std::string_view config_colour(std::string_view name) {
  constexpr std::array<std::string_view, 4> kNames{"tuned", "sglang", "default", "ggml"};
  const auto* const found =
      std::ranges::find_if(kNames, [&](std::string_view one) { return name.starts_with(one); });
  return series_colour(static_cast<std::size_t>(found - kNames.begin()));
}

double highest_rate(const Rates& rates) {
  return rates.empty() ? 0
                       : std::ranges::max_element(rates, {}, &Rates::value_type::second)->second;
}

Plot::Plot(std::string id, std::string title, const Frame& frame, Axis x, Axis y)
    : id_(std::move(id)),
      title_(std::move(title)),
      frame_(frame),
      x_(std::move(x)),
      y_(std::move(y)) {}

Point Plot::pixel(Point at) const {
  return {frame_.left + x_.share(at.x) * frame_.area_width,
          kTopMargin + (1 - y_.share(at.y)) * frame_.area_height};
}

void Plot::line(const std::vector<Point>& points, std::string_view colour) {
  marks_ += fmt::format(R"(<polyline fill="none" stroke-width="1.5" stroke="{}" points=")", colour);
  for (const Point& point : points) {
    marks_ += fmt::format("{:.1f},{:.1f} ", pixel(point).x, pixel(point).y);
  }
  marks_ += "\"/>\n";
}

void Plot::dot(Point at, double radius, std::string_view colour, std::string_view tip) {
  marks_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}")", pixel(at).x,
                        pixel(at).y, radius, colour);
  marks_ += tip.empty() ? "/>\n" : fmt::format("><title>{}</title></circle>\n", html_text(tip));
}

void Plot::bar(Point end, double thickness, std::string_view colour) {
  marks_ += fmt::format("<path d=\"M{} {:.1f}H{:.1f}\" stroke=\"{}\" stroke-width=\"{}\"/>\n",
                        frame_.left, pixel(end).y, pixel(end).x, colour, thickness);
}

void Plot::whisker(Point low, Point high, std::string_view colour) {
  const Point from = pixel(low);
  const Point to = pixel(high);
  const std::string_view cap = low.y == high.y ? "m0 -3v6m0 -3" : "m-3 0h6m-3 0";
  marks_ += fmt::format(
      "<path class=\"range\" d=\"M{0:.1f} {1:.1f}{4}L{2:.1f} {3:.1f}{4}\" stroke=\"{5}\"/>\n",
      from.x, from.y, to.x, to.y, cap, colour);
}

void Plot::label(Point at, std::string_view text) {
  marks_ += text_element({pixel(at).x + 8, pixel(at).y + 4}, "start", text, R"( font-size="11")");
}

// From white to blue, so that it also reads in grey.
void Plot::cell(Point centre, double heat, std::string_view text, std::string_view detail) {
  const Point corner = pixel({centre.x - 0.5, centre.y + 0.5});
  const Point opposite = pixel({centre.x + 0.5, centre.y - 0.5});
  const auto mix = [heat](double cold, double hot) {
    return std::lround(cold + std::clamp(heat, 0.0, 1.0) * (hot - cold));
  };
  marks_ += fmt::format(
      "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" stroke=\"#fff\" "
      "fill=\"#{:02x}{:02x}{:02x}\"/>\n",
      corner.x, corner.y, opposite.x - corner.x, opposite.y - corner.y, mix(240, 0), mix(245, 90),
      mix(250, 150));
  const std::string ink = heat > 0.6 ? R"( fill="#fff")" : "";
  const Point at = pixel(centre);
  marks_ += text_element({at.x, at.y + (detail.empty() ? 4 : -2)}, "middle", text, ink);
  if (!detail.empty()) {
    marks_ += text_element({at.x, at.y + 11}, "middle", detail, ink + R"( font-size="9")");
  }
}

void Plot::legend(std::string_view name, std::string_view colour) {
  const Point at{frame_.left + frame_.area_width + kRightMargin,
                 kTopMargin + 8 + kLineHeight * legend_rows_++};
  marks_ += fmt::format("<circle cx=\"{}\" cy=\"{}\" r=\"5\" fill=\"{}\"/>\n", at.x, at.y, colour);
  marks_ += text_element({at.x + 10, at.y + 4}, "start", name);
}

std::string Plot::axes() const {
  const Point top_left = pixel({x_.low, y_.high});
  const Point bottom_right = pixel({x_.high, y_.low});
  std::string text;
  for (const Tick& tick : x_.ticks) {
    const Point foot = pixel({tick.value, y_.low});
    text += grid_line(foot, {foot.x, top_left.y}) +
            text_element({foot.x, foot.y + 16}, "middle", tick.label);
  }
  for (const Tick& tick : y_.ticks) {
    const Point side = pixel({x_.low, tick.value});
    text += grid_line(side, {bottom_right.x, side.y}) +
            text_element({side.x - 6, side.y + 4}, "end", tick.label);
  }
  return text +
         text_element({(top_left.x + bottom_right.x) / 2, bottom_right.y + 35}, "middle",
                      x_.title) +
         text_element({-(top_left.y + bottom_right.y) / 2, 16}, "middle", y_.title,
                      R"-( transform="rotate(-90)")-");
}

Point Plot::size() const {
  constexpr double kBoldLetterWidth = 7.6;
  return {std::ceil(std::max(frame_.left + frame_.area_width + kRightMargin + frame_.legend_width,
                             kRightMargin + kBoldLetterWidth * static_cast<double>(title_.size()))),
          kTopMargin + std::max(frame_.area_height + kBottomMargin, kLineHeight * legend_rows_)};
}

std::string Plot::svg() const {
  const auto [width, height] = size();
  return fmt::format(
      R"(<svg{0} xmlns="http://www.w3.org/2000/svg" width="{1}" height="{2}" viewBox="0 0 {1} {2}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
{3}{4}{5}</svg>
)",
      id_.empty() ? "" : fmt::format(R"( id="{}")", html_text(id_)), width, height,
      text_element({8, 20}, "start", title_, R"( font-weight="bold")"), axes(), marks_);
}

}  // namespace rvvtune
