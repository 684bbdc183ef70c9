#include "simulate/assignment.h"

#include <cmath>

#include "driver/sharing.h"

namespace rvvtune {
namespace {

// Gives the outputs that it adds.
double give(const rvvgemm::Plan& plan, const rvvgemm::Share& share, Assignment& worker) {
  double outputs = 0;
  for (std::size_t unit = share.begin; unit < share.end; ++unit) {
    const std::size_t columns = std::min(plan.panel_n, plan.n - unit % plan.panels * plan.panel_n);
    const rvvgemm::RowBlock rows = rvvgemm::row_block(plan, unit / plan.panels);
    outputs += static_cast<double>(rows.rows * columns);
  }
  worker.shares.push_back(share);
  worker.outputs += outputs;
  return outputs;
}

}  // namespace

std::vector<Assignment> assign_work(const rvvgemm::Plan& plan, std::span<const int> cores,
                                    std::span<const double> cycles_an_output) {
  std::vector<Assignment> workers(plan.workers());
  for (std::size_t worker = 0; worker < workers.size(); ++worker) {
    workers[worker].core_class = plan.target.chip.class_of_cpu(cores[worker % cores.size()]);
    workers[worker].runs_variant = plan.runs_variant(workers[worker].core_class);
    if (!plan.shares_work()) {
      give(plan, rvvgemm::equal_share(plan.units(), worker, workers.size()), workers[worker]);
    }
  }

  // All start together, and whoever is free first asks next. A worker that waits for a core would
  // find nothing left.
  const std::span running = std::span(workers).first(std::min(workers.size(), cores.size()));
  rvvgemm::Started started{};
  std::size_t best_pace = 0;
  for (const Assignment& worker : running) {
    ++started[worker.core_class];
    best_pace = std::max(best_pace, plan.pace(worker.core_class));
  }
  std::vector<double> free_at(running.size());
  for (std::size_t next = 0; plan.shares_work() && next < plan.units();) {
    const auto worker =
        static_cast<std::size_t>(std::ranges::min_element(free_at) - free_at.begin());
    const std::size_t own = running[worker].core_class;
    const std::size_t count = rvvgemm::units_to_take(plan, plan.units() - next, own, started);
    const double usual = static_cast<double>(best_pace) / static_cast<double>(plan.pace(own));
    free_at[worker] += count == 0
                           ? HUGE_VAL
                           : give(plan, {next, next + count}, running[worker]) *
                                 (cycles_an_output.empty() ? usual : cycles_an_output[worker]);
    next += count;
  }
  return workers;
}

}  // namespace rvvtune
