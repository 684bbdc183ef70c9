#include "simulate/range.h"

#include <atomic>
#include <cmath>
#include <future>
#include <thread>

namespace rvvtune {

std::vector<double> cycles_under(std::span<const Constants> all, const CallCost& first,
                                 const std::function<CallCost(const Constants&)>& cost_under,
                                 const std::function<bool()>& stop) {
  // Code that gives no hints is the same whether or not the core would follow them.
  const auto simulated = [hints = sum_of(first.by_part).hints](const Constants& constants) {
    ChipSpec chip = constants.chip;
    chip.software_prefetch_share *= hints != 0 ? 1 : 0;
    return std::pair(constants.issue, chip);
  };
  const auto first_alike = [&](std::size_t set) {
    return static_cast<std::size_t>(std::ranges::find(all, simulated(all[set]), simulated) -
                                    all.begin());
  };
  std::vector<CallCost> costs(all.size(), first);
  std::atomic<std::size_t> next = 1;
  const auto work = [&] {
    for (std::size_t set = 0; !stop() && (set = next++) < all.size();) {
      if (first_alike(set) == set) {
        costs[set] = cost_under(all[set]);
      }
    }
  };
  std::vector<std::future<void>> workers(
      std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, all.size()));
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  std::ranges::for_each(workers, &std::future<void>::get);
  std::vector<double> cycles(next < all.size() ? 0 : all.size());
  for (std::size_t set = 0; set < cycles.size(); ++set) {
    const CallCost& cost = costs[first_alike(set)];
    cycles[set] = cost.compute + cost.memory() + all[set].cycles(cost.meetings);
  }
  return cycles;
}

std::array<double, 2> range_around(double time, const ModelErrors& errors, const std::string& dtype,
                                   std::span<const Variation> variations,
                                   std::span<const double> varied) {
  std::map<std::string, std::array<double, 2>> reach;  // down and up, by constant
  for (std::size_t i = 0; i < variations.size(); ++i) {
    const double change = std::log(varied[i] / time);
    double& known = reach[variations[i].name][change < 0 ? 0 : 1];
    known = std::max(known, std::abs(change));
  }
  const bool validated = std::ranges::count(errors.validated_dtypes, dtype) != 0;
  std::array<double, 2> ends{};
  for (std::size_t side = 0; side < ends.size(); ++side) {
    double distance = std::abs(std::log((validated ? errors.validated : errors.others).at(side)));
    for (const auto& [name, changes] : reach) {
      distance = std::hypot(distance, changes[side]);
    }
    ends[side] = time * std::exp(side == 0 ? -distance : distance);
  }
  return ends;
}

}  // namespace rvvtune
