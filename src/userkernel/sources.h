// The costs of a user's tile and of the library's own kernels, side by side.
#pragma once

#include "measure/clock_source.h"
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
  [[nodiscard]] double memory_for(const Workload& workload) const override {
    return bytes_to_time(machine_, workload);
  }
  double estimate_ns(const Problem& problem) override {
    return runner_.ask({Verb::estimate, {problem}}).numbers.at(0);
  }
  void open(const Workload& workload, double search_seconds) override {
    runner_.ask({Verb::open, workload.problems, {}, {workload.widest_block_n}, {search_seconds}});
  }
  std::vector<double> sample(const Problem& problem, std::span<const Config> configs) override {
    return runner_.ask({Verb::sample, {problem}, {configs.begin(), configs.end()}}).numbers;
  }
  [[nodiscard]] std::int64_t sampled_n(const Problem& problem) const override {
    return static_cast<std::int64_t>(runner_.ask({Verb::sampled_n, {problem}}).numbers.at(0));
  }
  std::vector<Measurement> measure(const Problem& problem, std::span<const Config> configs,
                                   const Effort& effort) override {
    return measurements_for(
        {Verb::measure, {problem}, {configs.begin(), configs.end()}, {}, effort});
  }
  std::vector<Measurement> measure_each(std::span<const Contender> contenders,
                                        const Effort& effort) override {
    const auto problems = mapped(contenders, &Contender::problem);
    const auto configs = mapped(contenders, &Contender::config);
    return measurements_for({Verb::measure_each, problems, configs, {}, effort});
  }
  Verdict verify(const Problem& problem, const Config& config) override {
    return runner_.verify(problem, config);
  }
  // All problems have the tile's dtype, which the runner knows.
  std::optional<Roofs> roofs(std::span<const rvvgemm_dtype> /*dtypes*/,
                             std::span<const int> threads, double seconds) override {
    return runner_.ask({Verb::roofs, {}, {}, {threads.begin(), threads.end()}, {seconds}}).roofs;
  }
  double pack_ns(const Problem& problem, const Config& config) override {
    return runner_.ask({Verb::pack, {problem}, {config}}).numbers.at(0);
  }

 private:
  std::vector<Measurement> measurements_for(const Request& request) {
    return mapped(runner_.ask(request).measured, &Result::chosen);
  }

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
