#include "simulate/library_call.h"

namespace rvvtune {

LibraryCall::LibraryCall(const Executable& program, CoreModel& core, const Machine& machine,
                         const Problem& problem, const Config& config)
    : program_(program),
      core_(core),
      cores_(machine.topology.order(static_cast<Placement>(config.placement))) {
  const rvvgemm::Plan plan = plan_of(machine.target, problem, config);
  probe_ = {plan.target,    plan.shape,       plan.layout,       plan.schedule, problem.m,
            problem.x_type, problem.y_type(), problem.act_order, problem.bias,  problem.cold,
            false,          problem.routing};
  // The team is all the cores, and its threads take the workers in turns.
  std::vector<int> cpus(plan.workers());
  for (std::size_t worker = 0; worker < plan.workers(); ++worker) {
    cpus[worker] = cores_[worker % cores_.size()];
  }
  probe_.target.chip = plan.target.chip.with_workers_on(cpus);
  heap_bytes_ =
      plan.workspace_bytes +
      (static_cast<std::size_t>(problem.y_rows()) * plan.n + plan.k * plan.panel_n) * sizeof(float);
}

Simulated LibraryCall::run(const Probe& probe, const Constants& constants, Extent extent) const {
  const std::string digits = fmt::format(
      "{:02x}", fmt::join(std::bit_cast<std::array<std::uint8_t, sizeof probe>>(probe), ""));
  return simulate(
      {program_, {digits}, {fmt::format("OMP_NUM_THREADS={}", cores_.size())}, heap_bytes_}, cores_,
      constants, core_, extent);
}

// All panels are packed alike, so one is traced.
double LibraryCall::packing_cycles(const Constants& constants) const {
  Probe panel = probe_;
  panel.packs = true;
  panel.shape.n = std::min<std::int64_t>(panel.shape.n, panel.layout.block_n);
  return sum_of(run(panel, constants, kWhole).cost.by_part).path_cycles *
         static_cast<double>(probe_.shape.n) / static_cast<double>(panel.shape.n);
}

}  // namespace rvvtune
