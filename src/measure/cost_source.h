// Problem and config in, cost out. The tuner and the commands do not see how a time is had.
#pragma once

#include <functional>

#include "machine/counters.h"
#include "machine/identity.h"
#include "machine/roofs.h"
#include "machine/statistics.h"
#include "measure/verifier.h"
#include "measure/yardstick.h"

namespace rvvtune {

enum class Timing : std::uint8_t { measured, emulated, modelled };

inline const std::vector<std::string> kTimingNames{"measured", "emulated", "modelled"};

// The least and the most that a board is expected to take. Empty if it is not known.
using TimeRange = std::vector<std::int64_t>;

// Modelled cache lines, at one level of the caches.
struct ModelledLines {
  std::int64_t accesses = 0;
  std::int64_t misses = 0;
  std::int64_t prefetched = 0;
  std::int64_t written = 0;
};

// One instruction of a tile's inner loop, by llvm-mca.
struct LoopStep {
  std::string instruction;
  std::int64_t cycle = 0;   // at which it issues, from the end of the iteration before
  std::int64_t waited = 0;  // since the instruction before it issued
  std::string cause;        // of that wait
  double board_cycles = 0;  // for which it holds the vector unit or the load port on the board
};

// Where a call's cycles go, and one step of K in its tile.
struct Explanation {
  std::map<std::string, std::int64_t> cycles_by_routine;  // llvm-mca's, of all workers together
  std::map<std::string, std::int64_t> stalls_by_routine;  // that the caches add to those
  std::map<std::string, std::int64_t> cycles_by_cause;    // of the slowest worker
  std::map<std::string, ModelledLines> traffic;           // of all workers together
  std::size_t rows = 0;
  std::size_t columns = 0;
  double cycles_a_k_step = 0;
  double board_cycles_a_k_step = 0;
  double late_loads_a_k_step = 0;
  double cycles_a_call = 0;
  double spills_a_k_step = 0;
  std::map<std::string, double> mix_a_k_step;
  std::vector<LoopStep> loop;  // one iteration; empty if the tile has no loop
};

struct Modelled {
  std::int64_t compute_ns = 0;
  std::int64_t memory_ns = 0;
  std::int64_t threads_ns = 0;
  std::int64_t compute_cycles = 0;
  std::int64_t memory_cycles = 0;
  std::int64_t instructions = 0;
  std::int64_t vector_instructions = 0;
  TimeRange range_ns = {};
  // Of several workers: the least and the most of the time over replays in which L2 evicts other
  // lines, as factors. An immaterial change of the code can move the time as far.
  std::vector<double> scatter = {};
  std::vector<double> varied_ns = {};  // with each assumed constant at each end
  bool cut_short = false;              // time ran out before those three were found
  std::optional<Explanation> explanation = std::nullopt;
};

struct Measurement {
  Config config;
  std::string kernel;
  std::vector<double> samples_ns;  // whole numbers, for the whole problem
  std::int64_t timed_n = 0;        // below N if the samples are a slice's, scaled up
  std::vector<Count> counters;     // a call
  std::optional<Yardstick> yardstick = std::nullopt;
  std::optional<Modelled> modelled = std::nullopt;

  [[nodiscard]] double median_ns() const { return median(samples_ns); }
  [[nodiscard]] bool cut_short() const { return modelled && modelled->cut_short; }
};

// Rounds go on until every median is tight, or for `seconds`, within these counts.
struct Effort {
  double seconds = 1;
  std::size_t least_rounds = 1;
  std::size_t most_rounds = 1000;
  bool may_slice = false;  // a slice of N is timed where the least rounds would not fit otherwise
  bool bare = false;       // nothing runs but the samples: no warm-up, yardstick or counted call
  std::function<bool()> stop = [] { return false; };  // a model heeds nothing else
  std::optional<Config> peer =
      std::nullopt;  // then measure() ends with the peer's time, on its threads
};

// Roughly what a model takes to time and verify one layer of an LLM. No budget cuts that.
inline constexpr double kLeastModelledSeconds = 1.5;

// The problems of one weight that are about to be timed.
struct Workload {
  std::vector<Problem> problems;
  int widest_block_n = 0;

  // It has as many rows of X and of Y as any of them.
  [[nodiscard]] Problem largest() const {
    Problem bound = std::ranges::max(problems, {}, &Problem::m);
    for (const Problem& problem : problems) {
      const bool own_rows = bound.routing.own_rows || problem.routing.own_rows;
      bound.routing =
          problem.routing.chosen > bound.routing.chosen ? problem.routing : bound.routing;
      bound.routing.own_rows = own_rows;
    }
    return bound;
  }
};

struct Contender {
  Problem problem;
  Config config;
  bool by_peer = false;

  bool operator==(const Contender&) const = default;
};

// For a caller that survives a kernel's crash by starting again.
struct CrashGuard {
  // Before each run of a kernel in this process.
  std::function<void(const Problem&, const Config&)> about_to_run = [](auto&, auto&) {};
  std::function<bool(const Problem&, const Config&)> has_crashed = [](auto&, auto&) {
    return false;
  };
};

class CostSource {
 public:
  CostSource() = default;
  CostSource(const CostSource&) = delete;
  CostSource& operator=(const CostSource&) = delete;
  virtual ~CostSource() = default;

  [[nodiscard]] virtual Timing timing() const = 0;
  [[nodiscard]] virtual const Machine& machine() const = 0;

  // The clock that budgets run on.
  [[nodiscard]] virtual double seconds() const = 0;

  // What open() would hold at most.
  [[nodiscard]] virtual double memory_for(const Workload& workload) const = 0;

  // A rough time for `default`, had quickly and without open().
  virtual double estimate_ns(const Problem& problem) = 0;

  // Comes before the three below. A search of `search_seconds` may time a slice of N.
  virtual void open(const Workload& workload, double search_seconds) = 0;

  // One sample of each config in turn, for a search.
  virtual std::vector<double> sample(const Problem& problem, std::span<const Config> configs) = 0;

  // A hint that these may be sampled next. A source that can work on several at once does so.
  virtual void foresee(const Problem& /*problem*/, std::span<const Config> /*configs*/) {}

  // The channels that sample() times.
  [[nodiscard]] virtual std::int64_t sampled_n(const Problem& problem) const { return problem.n; }

  // Fresh, interleaved samples, for a report.
  virtual std::vector<Measurement> measure(const Problem& problem, std::span<const Config> configs,
                                           const Effort& effort) = 0;

  // The same at full size, where the problems may differ in size too. The workload's largest
  // problem must be as large as each of them, in M, N and K.
  virtual std::vector<Measurement> measure_each(std::span<const Contender> contenders,
                                                const Effort& effort) {
    return mapped(contenders, [&](const Contender& one) {
      return measure(one.problem, {&one.config, 1}, effort).front();
    });
  }

  virtual Verdict verify(const Problem& problem, const Config& config) = 0;

  // These two end what open() began, to have its memory. Roofs are absent where they mean nothing.
  virtual std::optional<Roofs> roofs(std::span<const rvvgemm_dtype> dtypes,
                                     std::span<const int> threads, double seconds) = 0;

  // The time to pack the whole weight.
  virtual double pack_ns(const Problem& problem, const Config& config) = 0;

  // A sample is then the cost itself, and one is enough.
  [[nodiscard]] bool exact() const { return timing() == Timing::modelled; }

  CrashGuard guard;
};

}  // namespace rvvtune
