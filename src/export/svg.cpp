#include "export/formats.h"
#include "export/plot.h"

namespace rvvtune {

// The first of these that the report has anything for.
std::string svg_plot(const Report& report) {
  std::vector<Plot> plots;
  for (const auto draw : {pass_plots, sweep_plots, speed_up_plots, roofline_plots}) {
    plots = plots.empty() ? draw(report) : plots;
  }
  return stacked(plots).append(report.interrupted ? kPartialPlotLine : "");
}

}  // namespace rvvtune
