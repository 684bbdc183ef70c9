// Costs from a table instead of a machine, on a clock of their own. The search cannot tell.
#pragma once

#include <functional>
#include <random>

#include "measure/cost_source.h"
#include "measure/sampling.h"

namespace rvvtune {

class RecordedSource : public CostSource {
 public:
  using Cost = std::function<double(const Problem&, const Config&)>;

  RecordedSource(Machine machine, Cost cost, std::uint64_t seed)
      : machine_(std::move(machine)), cost_(std::move(cost)), random_(seed) {}

  double noise = 0;           // the standard deviation of a sample's logarithm
  double drift_a_second = 0;  // by which every sample grows
  std::function<bool(const Config&)> is_wrong = [](const Config&) { return false; };

  [[nodiscard]] Timing timing() const override { return Timing::measured; }
  [[nodiscard]] const Machine& machine() const override { return machine_; }
  [[nodiscard]] double seconds() const override { return seconds_; }
  [[nodiscard]] double memory_for(const Workload& /*workload*/) const override { return 0; }
  void open(const Workload& /*workload*/, double /*search_seconds*/) override {}
  double pack_ns(const Problem& /*problem*/, const Config& /*config*/) override { return 0; }

  double estimate_ns(const Problem& problem) override {
    return cost_(problem, named_config("default", machine_.target, problem));
  }

  std::vector<double> sample(const Problem& problem, std::span<const Config> configs) override {
    std::vector<double> times;
    times.reserve(configs.size());
    for (const Config& config : configs) {
      times.push_back(std::round(cost_(problem, config) * (1 + drift_a_second * seconds_) *
                                 std::exp(noise * normal_(random_))));
      seconds_ += times.back() * 1e-9;
    }
    return times;
  }

  std::vector<Measurement> measure(const Problem& problem, std::span<const Config> configs,
                                   const Effort& effort) override {
    const auto samples = sample_in_rounds(
        configs.size(), effort,
        [&](std::size_t i) { return sample(problem, configs.subspan(i, 1))[0]; },
        [this] { return seconds_; });
    std::vector<Measurement> measurements;
    measurements.reserve(configs.size());
    for (std::size_t i = 0; i < configs.size(); ++i) {
      measurements.push_back({configs[i], "recorded", samples[i], problem.n, {}});
    }
    return measurements;
  }

  Verdict verify(const Problem& problem, const Config& config) override {
    return {problem, {0, 0, is_wrong(config) ? "it is recorded as wrong" : ""}, std::nullopt};
  }

  std::optional<Roofs> roofs(std::span<const rvvgemm_dtype> /*dtypes*/,
                             std::span<const int> /*threads*/, double /*seconds*/) override {
    return std::nullopt;
  }

 private:
  Machine machine_;
  Cost cost_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  double seconds_ = 0;
};

}  // namespace rvvtune
