// What `deploy` found when it ran the engine itself, stock and with our back end.
#pragma once

#include <functional>

#include "machine/statistics.h"
#include "workload/selection.h"

namespace rvvtune {

// The least share of the stock engine's decode speed that is acceptable for a faster request.
inline constexpr double kLeastDecodeRatio = 0.97;

struct Threading {
  int threads = 1;
  std::string cpu_mask = {};  // in hexadecimal, with a thread pinned to each CPU; or empty

  bool operator==(const Threading&) const = default;
};

// One request in a new process. A phase without tokens takes no time.
struct EngineRun {
  double prefill_ns = 0;
  double decode_ns = 0;
  double resident_bytes = 0;  // the most once the model has loaded

  [[nodiscard]] double request_ns() const { return prefill_ns + decode_ns; }
};

struct EngineSide {
  Threading prefill;
  Threading decode;
  std::vector<EngineRun> runs = {};  // the two sides' runs of one round have the same place
};

using RunFigure = std::function<double(const EngineRun&)>;

struct Deployment {
  std::string loading;  // the variable that gets the back end into this engine
  Tokens tokens;
  EngineSide stock = {};
  EngineSide ours = {};
  std::optional<double> logit_distance =
      std::nullopt;     // its RMS, over the logits' standard deviation
  bool faster = false;  // so `run` uses the back end
  std::string verdict = {};
  // Short trials can misjudge threads. So where ours differ, the stock engine is timed on those
  // too.
  std::optional<EngineSide> stock_runner_up = std::nullopt;

  // These three are for a deployment with at least one round, and a figure that is not 0.
  [[nodiscard]] static double typical(const EngineSide& side, const RunFigure& figure);
  [[nodiscard]] Interval speed_up(const RunFigure& time) const;
  [[nodiscard]] Interval memory_ratio() const;

  [[nodiscard]] bool logits_disagree() const;

  // Gives `stock` the faster of its two settings in each phase, and sets `faster` and `verdict`.
  void judge();
};

template <class Io>
void fields(Io& io, Deployment& deployment);

}  // namespace rvvtune
