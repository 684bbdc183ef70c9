// What the commands that time things share: the machine, its source of costs and the warnings.
#pragma once

#include "llama/ggml_peer.h"
#include "measure/clock_source.h"
#include "output/outputs.h"
#include "report/report.h"
#include "tuner/space.h"
#include "userkernel/user_kernel.h"

namespace rvvtune {

class Session {
 public:
  // Starts no thread and does no long work, so that input can be checked against the machine first.
  // `simulate` names the board to model in place of this machine.
  explicit Session(const Given& simulate = std::nullopt, bool explain = false);

  [[nodiscard]] bool modelled() const { return tools_.has_value(); }

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Target& target() const { return machine_.target; }
  [[nodiscard]] const MachineRecord& machine_record() const { return record_; }
  [[nodiscard]] const Build& build() const { return build_; }

  // Before start(), which then has the engine's kernels as its peer.
  const EngineFacts& race_ggml(const Kit& kit, const Installation& llama);
  void model_ggml(const Installation& llama, bool for_unit);
  [[nodiscard]] bool races_ggml() const { return !ggml_build_.empty(); }

  CostSource& start(int most_threads, double verify_seconds, PeerLibrary* other_peer = nullptr);

  // Builds a user's tile for this machine. Its points have sources of their own, so it needs no
  // start().
  void build_kernel(const std::string& file, std::vector<Varied> macros);
  [[nodiscard]] UserKernel* kernel() const { return kernel_.get(); }  // null without one
  [[nodiscard]] std::size_t kernel_points() const {
    return kernel_ ? kernel_->record().points.size() : 1;
  }

  // What no output may replace: the board's profile, the user's tile, the files of `model` unless
  // that is null, and `other`.
  [[nodiscard]] std::vector<NamedFile> inputs(const Model* model,
                                              const NamedFile& other = {}) const;

  // After start(). Only a session that is not modelled has a clock.
  CostSource& source() { return *source_; }
  ClockSource& clock() { return dynamic_cast<ClockSource&>(*source_); }

  // All that a search may try here, until the user narrows or widens it.
  [[nodiscard]] Space usual_space() const;

  // Of each config, so that `compare` can judge a report of so many problems.
  [[nodiscard]] std::size_t least_samples(std::size_t problems) const;

  // Says at once if the budget is less than so many problems can take under the model.
  void note_short_budget(std::optional<double> budget_seconds, std::size_t problems) const;

  // For Effort::stop. It is true after an interruption and, in a modelled run with a budget, once
  // `share` of that has passed since the session began.
  [[nodiscard]] std::function<bool()> stop_after(std::optional<double> budget_seconds,
                                                 double share) const;

  // For the report, and for the end of the table.
  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }

  // Warns if it is from another machine, or from an interrupted run.
  Report load_configs(const std::string& path);

  // With all that the commands have in common. Each adds what is its own.
  Report make_report(const std::string& command, const Chosen& chosen,
                     const std::optional<Roofs>& roofs, std::vector<Result> results);

 private:
  Stopwatch watch_;
  bool explain_;
  std::optional<Tools> tools_;  // of a simulation
  Machine machine_;
  MachineRecord record_;
  Build build_;
  std::unique_ptr<GgmlPeer> ggml_;
  std::string ggml_build_;
  std::unique_ptr<UserKernel> kernel_;
  std::unique_ptr<CostSource> source_;
  std::vector<std::string> warnings_;
};

// Throws InputError if the source has not the memory for it.
void require_room(const CostSource& source, const Workload& workload, double more_bytes = 0);

}  // namespace rvvtune
