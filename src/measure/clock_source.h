// Costs from the clock of the machine that the program runs on, real or emulated.
#pragma once

#include <map>
#include <memory>

#include "machine/conditions.h"
#include "machine/stopwatch.h"
#include "measure/cost_source.h"
#include "measure/peer.h"
#include "measure/rig.h"

namespace rvvtune {

// The most memory that a ClockSource holds for it.
double bytes_to_time(const Machine& machine, const Workload& workload);

class ClockSource final : public CostSource {
 public:
  // `verify_seconds` is roughly what one reference may take.
  ClockSource(Machine machine, int team_size, double verify_seconds, PeerLibrary* peer = nullptr);

  [[nodiscard]] Timing timing() const override {
    return machine_.emulated ? Timing::emulated : Timing::measured;
  }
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
  Verdict verify(const Problem& problem, const Config& config) override;
  std::optional<Roofs> roofs(std::span<const rvvgemm_dtype> dtypes, std::span<const int> threads,
                             double seconds) override;
  double pack_ns(const Problem& problem, const Config& config) override;

  // For other work on its threads. It ends what open() began, to free the memory.
  Team& idle_team() {
    rig_.reset();
    return team_;
  }

  [[nodiscard]] ConditionLog& conditions() { return conditions_; }
  [[nodiscard]] bool team_sleeps();

 private:
  std::int64_t slice_within(const Problem& problem, double call_ns, std::int64_t unit);
  std::int64_t measured_n(const Problem& problem, std::span<const Config> configs,
                          const Effort& effort);
  double time_scaled(const Problem& problem, std::int64_t n, const Config& config,
                     Counters* counters = nullptr);
  double time_peer(const Contender& peer, std::int64_t n, const Contender& ours);
  std::vector<Count> count(const Problem& problem, const Measurement& timed, const Effort& effort);
  Measurement measure_bare(const Problem& problem, const Config& config);
  std::vector<Measurement> interleave(const Problem& problem, std::span<const Config> configs,
                                      const Effort& effort);
  std::vector<Measurement> interleave(std::span<const Contender> contenders, std::int64_t most_n,
                                      const Effort& effort);

  Stopwatch watch_;
  Machine machine_;
  ConditionLog conditions_;
  int team_size_;
  Team team_;
  Verifier verifier_;
  PeerLibrary* peer_;
  std::unique_ptr<Rig> rig_;
  std::map<Problem, double> estimates_;
  std::map<Problem, std::int64_t> slices_;
};

// The MACs of a reference that takes about `seconds` on this machine.
double reference_macs(const Machine& machine, double seconds);

}  // namespace rvvtune
