#include "simulate/peer_call.h"

#include "input/lists.h"

namespace rvvtune {
namespace {

// `size` less whole steps, so that its remainder stays, down to `share` of it or else one step.
std::int64_t shortened(std::int64_t size, double share, std::int64_t step) {
  const auto wanted = static_cast<std::int64_t>(std::min(share, 1.0) * static_cast<double>(size));
  return size - (size - std::min(size, std::max(wanted, step))) / step * step;
}

constexpr std::int64_t kChannelsAStep = 512;

}  // namespace

// With fewer than four rows a thread, some threads would prepare none of X.
PeerCall::PeerCall(const PeerProgram& peer, CoreModel& core, PeerProduct product,
                   std::vector<int> cores, const Constants& constants)
    : program_(peer.path),
      core_(core),
      product_(std::move(product)),
      cores_(std::move(cores)),
      rows_a_step_(4 * std::max<std::int64_t>(std::ssize(cores_), 4)) {
  const Result few =
      run(shortened(product_.m, 0, 4), shortened(product_.n, 0, 4 * kChannelsAStep), constants);
  instructions_ = sum_of(few.cost.by_part).instructions;
}

PeerCall::Result PeerCall::run(std::int64_t m, std::int64_t n, const Constants& constants) const {
  const std::int64_t k = product_.k;
  Routing routing = product_.routing;
  routing.experts =
      std::max(routing.chosen, static_cast<std::int32_t>(routing.experts * m / product_.m));
  const std::int64_t floats =
      std::max(1, routing.experts) * n * k + routing.y_rows(m) * (2 * k + n);
  const Simulated part =
      simulate({program_,
                {product_.dtype, std::to_string(m), std::to_string(n), std::to_string(k),
                 product_.cold ? "cold" : "warm", std::to_string(routing.experts),
                 std::to_string(routing.chosen), routing.own_rows ? "1" : "0"},
                {fmt::format("OMP_NUM_THREADS={}", cores_.size())},
                sizeof(float) * static_cast<std::size_t>(floats)},
               cores_, constants, core_);
  Result whole{{}, part.output.substr(part.output.rfind('\n') + 1)};
  whole.cost.add(part.cost,
                 static_cast<double>(product_.m * product_.n) / static_cast<double>(m * n));
  whole.cost.meetings = part.cost.meetings;
  whole.cost.threads = part.cost.threads;
  return whole;
}

// N decides how the work is divided, and so is cut last.
PeerCall::Result PeerCall::within(double most_instructions, const Constants& constants) const {
  const double share = most_instructions / instructions_;
  const std::int64_t m = shortened(product_.m, share, rows_a_step_);
  const double rows_share = static_cast<double>(m) / static_cast<double>(product_.m);
  return run(m, shortened(product_.n, 2 * share / rows_share, kChannelsAStep), constants);
}

PeerCall::Result PeerCall::multiply(const Constants& constants, Extent extent) const {
  constexpr double kMostInstructions = 3e9;  // about 20 s
  return within(extent == kWhole ? HUGE_VAL : kMostInstructions, constants);
}

CallCost PeerCall::sketch(const Constants& constants) const {
  constexpr double kMostInstructions = 1e8;
  return within(kMostInstructions, constants).cost;
}

}  // namespace rvvtune
