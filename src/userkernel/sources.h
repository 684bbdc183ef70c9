// The costs of a user's tile and of the library's own kernels, side by side.
#pragma once

#include "simulate/model_source.h"
#include "userkernel/runner_process.h"

namespace rvvtune {

// From the clock of a runner that has been started.
class RunnerSource final : public CostSource {
 public:
  RunnerSource(Machine machine, RunnerProcess& runner)
      : machine_(std::move(machine)), runner_(runner) {}

  [[nodiscard]] Timing timing() const override { return Timing::measured; }
  [[nodiscard]] const Machine& machine() const override { return machine_; }
  [[nodiscard]] double seconds() const override { return watch_.seconds(); }
  [[nodiscard]] double memory_for(const Workload& workload) const override;
  double estimate_ns(const Problem& problem) override;
  void open(const Workload& workload, double search_seconds) override;
  std::vector<double> sample(const Problem& problem, std::span<const Config> configs) override;
  [[nodiscard]] std::int64_t sampled_n(const Problem& problem) const override;
  std::vector<Measurement> measure(const Problem& problem, std::span<const Config> configs,
                                   const Effort& effort) override;
  std::vector<Measurement> measure_each(std::span<const Contender> contenders,
                                        const Effort& effort) override;
  Verdict verify(const Problem& problem, const Config& config) override {
    return runner_.verify(problem, config);
  }
  std::optional<Roofs> roofs(std::span<const rvvgemm_dtype> dtypes, std::span<const int> threads,
                             double seconds) override;
  double pack_ns(const Problem& problem, const Config& config) override;

 private:
  std::vector<Measurement> measurements_for(Request request);

  Stopwatch watch_;
  Machine machine_;
  RunnerProcess& runner_;
};

// From the model, with a runner under QEMU to verify.
class ModelledRunnerSource final : public ModelSource {
 public:
  ModelledRunnerSource(const Board& board, Tools tools, bool explain, RunnerProcess& runner)
      : ModelSource(board, std::move(tools), model_cache_folder(), explain), runner_(runner) {}

  Verdict verify(const Problem& problem, const Config& config) override {
    return runner_.verify(problem, config);
  }

 private:
  RunnerProcess& runner_;
};

}  // namespace rvvtune
