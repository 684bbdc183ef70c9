#include "simulate/peer_call.h"

#include "input/lists.h"

namespace rvvtune {

// With fewer than four rows a thread, some threads would prepare none of X.
PeerCall::PeerCall(const PeerProgram& peer, CoreModel& core, PeerProduct product,
                   std::vector<int> cores)
    : program_(peer.path),
      most_instructions_(peer.most_instructions),
      core_(core),
      product_(std::move(product)),
      cores_(std::move(cores)),
      step_(4 * std::max<std::int64_t>(std::ssize(cores_), 4)) {}

Simulated PeerCall::run(std::int64_t m, const Constants& constants) const {
  const auto& [dtype, all_rows, n, k, cold] = product_;
  return simulate(
      {program_,
       {dtype, std::to_string(m), std::to_string(n), std::to_string(k), cold ? "cold" : "warm"},
       {fmt::format("OMP_NUM_THREADS={}", cores_.size())},
       sizeof(float) * static_cast<std::size_t>(n * k + 2 * m * k + m * n)},
      cores_, constants, core_);
}

CallCost PeerCall::sketch(const Constants& constants) const {
  return run(std::min(product_.m, step_), constants).cost;
}

// The second has the rows that are left over by whole steps, so they are counted once.
PeerCall::Result PeerCall::multiply(const Constants& constants, Extent extent) const {
  const std::int64_t m = product_.m;
  const std::int64_t few = extent == kWhole || m < 5 * step_ ? m : step_ + m % step_;
  const Simulated first = run(few, constants);
  Result result{first.cost, first.output.substr(first.output.rfind('\n') + 1)};
  if (few != m) {
    const double each = sum_of(first.cost.by_part).instructions / static_cast<double>(few);
    const bool fits = each * static_cast<double>(m) <= most_instructions_;
    const std::int64_t more = fits ? m : few + 2 * step_;
    const double times = static_cast<double>(m - few) / static_cast<double>(more - few);
    result.cost.add(first.cost, -times);
    result.cost.add(run(more, constants).cost, times);
  }
  return result;
}

}  // namespace rvvtune
