// Deterministic costs from a model of a board, for the real compiled RVV code.
#pragma once

#include <map>

#include "machine/stopwatch.h"
#include "measure/cost_source.h"
#include "simulate/library_call.h"
#include "simulate/peer_call.h"

namespace rvvtune {

class ModelSource : public CostSource {
 public:
  // With `explain`, a measurement also says where its cycles go.
  ModelSource(const Board& board, Tools tools, const std::filesystem::path& cache_folder,
              bool explain = false);

  // A hash of the code that is traced.
  [[nodiscard]] std::string code_hash() const;

  // From now on, it is the peer that measure() can be asked for.
  void race(PeerProgram peer) { peer_.emplace(std::move(peer)); }

  [[nodiscard]] Timing timing() const override { return Timing::modelled; }
  [[nodiscard]] const Machine& machine() const override { return machine_; }
  [[nodiscard]] double seconds() const override { return watch_.seconds(); }
  [[nodiscard]] double memory_for(const Workload& workload) const override;
  double estimate_ns(const Problem& problem) override;
  void open(const Workload& /*workload*/, double /*search_seconds*/) override {}
  std::vector<double> sample(const Problem& problem, std::span<const Config> configs) override;
  void foresee(const Problem& problem, std::span<const Config> configs) override;
  std::vector<Measurement> measure(const Problem& problem, std::span<const Config> configs,
                                   const Effort& effort) override;
  std::vector<Measurement> measure_each(std::span<const Contender> contenders,
                                        const Effort& effort) override;
  Verdict verify(const Problem& problem, const Config& config) override;
  std::optional<Roofs> roofs(std::span<const rvvgemm_dtype> dtypes, std::span<const int> threads,
                             double seconds) override;
  double pack_ns(const Problem& problem, const Config& config) override;

 private:
  // From a quick trace, under the profile's own constants.
  struct Nominal {
    CallCost cost;
    double seconds;  // to simulate
  };

  [[nodiscard]] const Executable& program_for(const Config& config) const;
  LibraryCall call_of(const Problem& problem, const Config& config);
  const Nominal& nominal(const Problem& problem, const Config& config);
  [[nodiscard]] Measurement measurement_of(const Problem& problem, const Config& config,
                                           std::string kernel, const CallCost& cost) const;
  [[nodiscard]] std::vector<Constants> all_constants(int threads) const;
  void add_range(const Problem& problem, const std::vector<double>& cycles,
                 Measurement& measured) const;
  Measurement predict(const Problem& problem, const Config& config,
                      const std::function<bool()>& stop);
  Measurement predict_peer(const Problem& problem, Config config,
                           const std::function<bool()>& stop);
  [[nodiscard]] double ns_of(double cycles) const { return cycles / constants_.cycles_per_ns; }
  [[nodiscard]] double dram_rate(int threads) const;

  Stopwatch watch_;
  Machine machine_;
  Constants constants_;
  std::vector<Variation> variations_;
  ModelErrors errors_;
  CoreModel core_;
  Executable program_;
  Executable user_program_;
  std::optional<PeerProgram> peer_;
  bool explain_;
  std::map<std::pair<Problem, Config>, Verdict> verdicts_;
  std::map<std::pair<Problem, Config>, Nominal> nominals_;
  std::map<std::pair<Problem, Config>, Measurement> predictions_;
};

}  // namespace rvvtune
