#include "export/formats.h"
#include "export/plot.h"

namespace rvvtune {

// The first of these that the report has anything for, with each plot below the one before.
std::string svg_plot(const Report& report) {
  std::vector<Plot> plots;
  for (const auto draw : {pass_plots, sweep_plots, speed_up_plots, roofline_plots}) {
    plots = plots.empty() ? draw(report) : plots;
  }
  Point size{0, 0};
  std::string body;
  for (const Plot& plot : plots) {
    body += fmt::format("<g transform=\"translate(0 {})\">\n{}</g>\n", size.y, plot.svg());
    size = {std::max(size.x, plot.size().x), size.y + plot.size().y};
  }
  return fmt::format(
      R"({0} xmlns="http://www.w3.org/2000/svg" width="{1}" height="{2}" viewBox="0 0 {1} {2}">
<rect width="100%" height="100%" fill="#fff"/>
{3}</svg>
{4})",
      kPlotOpening, size.x, size.y, body, report.interrupted ? kPartialPlotLine : "");
}

}  // namespace rvvtune
