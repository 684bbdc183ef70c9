// Deterministic costs from a model of a board, for the real compiled RVV code.
#pragma once

#include <map>

#include "machine/stopwatch.h"
#include "measure/cost_source.h"
#include "simulate/memory_model.h"

namespace rvvtune {

class ModelSource final : public CostSource {
 public:
  // With `explain`, a measurement also says where its tile's cycles go.
  ModelSource(const Board& board, Tools tools, const std::filesystem::path& cache_folder,
              bool explain = false);

  // What the times depend on, besides the board.
  [[nodiscard]] Json provenance() const;

  [[nodiscard]] Timing timing() const override { return Timing::modelled; }
  [[nodiscard]] const Machine& machine() const override { return machine_; }
  [[nodiscard]] double seconds() const override { return watch_.seconds(); }
  [[nodiscard]] double memory_for(const Workload& workload) const override;
  double estimate_ns(const Problem& problem) override;
  void open(const Workload& /*workload*/, double /*search_seconds*/) override {}
  std::vector<double> sample(const Problem& problem, std::span<const Config> configs) override;
  std::vector<Measurement> measure(const Problem& problem, std::span<const Config> configs,
                                   const Effort& effort) override;
  Verdict verify(const Problem& problem, const Config& config) override;
  std::optional<Roofs> roofs(std::span<const rvvgemm_dtype> dtypes, std::span<const int> threads,
                             double seconds) override;
  double pack_ns(const Problem& problem, const Config& config) override;

 private:
  struct Prediction {
    CallCycles cycles;
    std::map<std::string, CoreCost> parts;  // of all workers together, by routine
  };

  Prediction predict(const Problem& problem, const Config& config);
  Explanation explain_tile(const rvvgemm::Plan& plan);
  [[nodiscard]] double ns_of(double cycles) const {
    return cycles / memory_.constant("cycles_per_ns");
  }

  Stopwatch watch_;
  Machine machine_;
  CoreModel core_;
  MemoryModel memory_;
  bool explain_;
  std::map<std::pair<Problem, Config>, Verdict> verdicts_;
};

}  // namespace rvvtune
