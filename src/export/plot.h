// A chart as an SVG element that also stands alone as a file. All its strings are plain text.
#pragma once

#include "report/report.h"

namespace rvvtune {

struct Tick {
  double value;
  std::string label;
};

struct Axis {
  std::string title;
  double low;
  double high;
  bool logarithmic;
  std::vector<Tick> ticks;

  // 0 at the low end and 1 at the high end, and never beyond them.
  [[nodiscard]] double share(double value) const;
};

// These two end on round numbers that take in the values given.
Axis linear_axis(std::string title, double most);
Axis log_axis(std::string title, double least, double most);

// The first label is at 0, the next at 1, and so on.
Axis category_axis(std::string title, const std::vector<std::string>& labels);

struct Point {
  double x;
  double y;
};

// In pixels. The axes' labels go around the area.
struct Frame {
  double area_width;
  double area_height;
  double left = 56;
  double legend_width = 0;
};

// Okabe and Ito's colours, which the colour-blind can tell apart; they repeat after seven.
std::string_view series_colour(std::size_t series);
// Of "sglang", "default", "ggml" or "tuned". It is the same in every plot.
std::string_view config_colour(std::string_view name);
inline constexpr std::string_view kGuideColour = "#555";

class Plot {
 public:
  Plot(std::string id, std::string title, const Frame& frame, Axis x, Axis y);

  void line(const std::vector<Point>& points, std::string_view colour);
  void dot(Point at, double radius, std::string_view colour, std::string_view tip);
  void bar(Point end, double thickness, std::string_view colour);  // from the left edge
  void label(Point at, std::string_view text);                     // to the right of the point
  void whisker(Point low, Point high, std::string_view colour);    // a range, along either axis
  void legend(std::string_view name, std::string_view colour);

  // Of a heat map. The heat is 0 to 1, and `detail` goes below the text in small letters.
  void cell(Point centre, double heat, std::string_view text, std::string_view detail);

  [[nodiscard]] Point size() const;
  [[nodiscard]] std::string svg() const;

 private:
  [[nodiscard]] Point pixel(Point at) const;
  [[nodiscard]] std::string axes() const;

  std::string id_;
  std::string title_;
  Frame frame_;
  Axis x_;
  Axis y_;
  std::string marks_;
  int legend_rows_ = 0;
};

inline constexpr double kLetterWidth = 6.9;  // roughly

// The highest of any key; 0 if there is none.
double highest_rate(const Rates& rates);

// Each is empty where the report has nothing for it.
std::vector<Plot> roofline_plots(const Report& report);
std::vector<Plot> speed_up_plots(const Report& report);
std::vector<Plot> thread_plots(const Report& report);
std::vector<Plot> parameter_plots(const Result& result);
std::vector<Plot> sweep_plots(const Report& report);
std::vector<Plot> pass_plots(const Report& report);

}  // namespace rvvtune
