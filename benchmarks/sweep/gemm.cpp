#include "sweep/gemm.h"

#include <numeric>

#include "cpu/rounding.h"
#include "machine/pages.h"

namespace rvvtune::sweep {
namespace {

using rvvgemm::ceil_div;
using std::size_t;

constexpr size_t kFloat = sizeof(float);
constexpr size_t kPacking = 0;  // the parts of its programs
constexpr size_t kComputing = 1;

// One iteration of a blocked loop.
struct Span {
  size_t first;
  size_t size;
  double weight;
};

// Those that are replayed: `warm_up` whole blocks, one that stands for the rest, and a short last.
std::vector<Span> blocks_of(size_t total, size_t block, size_t warm_up) {
  std::vector<double> weights = stretch_weights(total / block, warm_up, 1);
  weights.resize(ceil_div(total, block), 1);
  std::vector<Span> spans;
  for (size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] != 0) {
      spans.push_back({i * block, std::min(block, total - i * block), weights[i]});
    }
  }
  return spans;
}

// A thread's panels of a block, as offsets within it.
std::vector<Span> panels_of(const Span& block, size_t panel, size_t thread, size_t threads) {
  const size_t each = ceil_div(ceil_div(block.size, panel), threads) * panel;
  std::vector<Span> panels;
  for (size_t at = thread * each; at < std::min(block.size, (thread + 1) * each); at += panel) {
    panels.push_back({at, std::min(panel, block.size - at), block.weight});
  }
  return panels;
}

Program in_turn(std::vector<std::function<void(Batch&)>> steps) {
  return [steps = std::move(steps), next = size_t{0}](Batch& batch) mutable {
    if (next == steps.size()) {
      return false;
    }
    steps[next++](batch);
    return true;
  };
}

Probe probe_of(Probe::Kind kind, size_t rows, size_t columns, size_t size, bool option) {
  return {.kind = kind,
          .rows = static_cast<std::int64_t>(rows),
          .columns = static_cast<std::int64_t>(columns),
          .size = static_cast<std::int64_t>(size),
          .option = option ? 1 : 0};
}

class Replay {
 public:
  Replay(const Gemm& gemm, CoreModel& core, const Constants& constants, bool whole)
      : g_(gemm), core_(core), constants_(constants), whole_(whole), chip_(constants.chip) {}

  GemmCost run() {
    GemmCost cost;
    double barriers = 0;
    for (const Span& jc : blocks_of(g_.n, g_.nc, whole_ ? g_.n : 0)) {
      for (const Span& pc : blocks_of(g_.k, g_.kc, whole_ ? g_.k : 1)) {
        const double weight = jc.weight * pc.weight;
        run_stage(cost, weight, [&](size_t thread) { return pack_b(jc, pc, thread); });
        run_stage(cost, weight, [&](size_t thread) { return multiply(jc, pc, thread); });
        barriers += 2 * weight;
      }
    }
    cost.cycles += g_.threads > 1 ? constants_.team_cycles(g_.threads, barriers) : 0;
    return cost;
  }

 private:
  std::uintptr_t take(size_t floats) {
    return std::exchange(free_, free_ + rvvgemm::round_up(floats * kFloat, kPage));
  }

  double cycles_of(const Probe& probe) {
    constexpr std::int64_t kUnit = 16;
    if (!cycles_.contains(probe)) {
      Terms terms;
      add_scaled(terms, probe, &Probe::size, kUnit, 1);
      cycles_[probe] = core_.cost(terms).board_cycles(constants_.issue);
    }
    return cycles_[probe];
  }

  void run_stage(GemmCost& cost, double weight, const std::function<Program(size_t)>& program_of) {
    std::vector<int> cores(g_.threads);
    std::iota(cores.begin(), cores.end(), 0);
    std::vector<Program> programs(g_.threads);
    std::ranges::transform(cores, programs.begin(), program_of);
    const std::vector<PartTallies> tallies = chip_.run(cores, programs);
    const auto cycles = [](const Tally& tally) { return tally.loop_cycles + tally.stall_cycles(); };
    const PartTallies slowest = std::ranges::max(
        tallies, {}, [&](const PartTallies& parts) { return cycles(sum_of(parts)); });
    cost.cycles += weight * cycles(sum_of(slowest));
    cost.pack_cycles += weight * cycles(slowest[kPacking]);
    for (const PartTallies& parts : tallies) {
      cost.packing.add(parts[kPacking], weight);
      cost.computing.add(parts[kComputing], weight);
    }
  }

  // For each k, one strided load takes an element from every column of the panel.
  Program pack_b(const Span& jc, const Span& pc, size_t thread) {
    std::vector<std::function<void(Batch&)>> steps;
    for (const Span& jr : panels_of(jc, g_.nr, thread, g_.threads)) {
      steps.emplace_back([=, this](Batch& batch) {
        const double cycles = cycles_of(probe_of(Probe::Kind::pack, g_.mr, g_.nr, pc.size, true));
        const std::uintptr_t from = b_ + ((jc.first + jr.first) * g_.k + pc.first) * kFloat;
        const std::uintptr_t to = packed_b_ + jr.first * pc.size * kFloat;
        batch.part = kPacking;
        for (size_t k = 0; k < pc.size; ++k) {
          // Stores to one line are merged, so the line is written when its last part is.
          const size_t line = k * g_.nr * kFloat / rvvgemm::kCacheLine * rvvgemm::kCacheLine;
          const size_t next = (k + 1) * g_.nr * kFloat / rvvgemm::kCacheLine * rvvgemm::kCacheLine;
          batch.add(cycles / static_cast<double>(pc.size),
                    {{Access::load, from + k * kFloat, kFloat, jr.size, g_.k * kFloat},
                     {Access::store, to + line, next - line}});
        }
      });
    }
    return in_turn(std::move(steps));
  }

  Program multiply(const Span& jc, const Span& pc, size_t thread) {
    std::vector<std::function<void(Batch&)>> steps;
    // Blocks of rows that start at different places in a cache line are not alike.
    const bool alike = g_.mc * kFloat % rvvgemm::kCacheLine == 0;
    for (const Span& ic : blocks_of(g_.m, g_.mc, whole_ || !alike ? g_.m : 1)) {
      const std::vector<Span> own = panels_of(ic, g_.mr, thread, g_.threads);
      steps.emplace_back([=, this](Batch& batch) {
        batch.weight = ic.weight;
        batch.part = kPacking;
        for (const Span& ir : own) {
          batch.add(
              cycles_of(probe_of(Probe::Kind::pack, g_.mr, g_.nr, pc.size, false)),
              {{Access::load, a_ + (pc.first * g_.m + ic.first + ir.first) * kFloat,
                ir.size * kFloat, pc.size, g_.m * kFloat},
               {Access::store, packed_a_ + ir.first * pc.size * kFloat, g_.mr * pc.size * kFloat}});
        }
      });
      for (const Span& jr : panels_of(jc, g_.nr, 0, 1)) {
        steps.emplace_back([=, this](Batch& batch) {
          batch.part = kComputing;
          for (const Span& ir : own) {
            add_tile(batch, ir, jr, pc,
                     c_ + ((jc.first + jr.first) * g_.m + ic.first + ir.first) * kFloat);
          }
        });
      }
    }
    return in_turn(std::move(steps));
  }

  // The first block of k overwrites C, and so does not read it.
  void add_tile(Batch& batch, const Span& ir, const Span& jr, const Span& pc, std::uintptr_t c) {
    const bool accumulates = pc.first != 0;
    const double copying =
        ir.size < g_.mr || jr.size < g_.nr
            ? cycles_of(probe_of(Probe::Kind::finish, ir.size, jr.size, 1, false))
            : 0;
    if (accumulates) {
      batch.add(copying, {{Access::load, c, ir.size * kFloat, jr.size, g_.m * kFloat}});
    }
    const size_t depth = pc.size * kFloat;
    batch.add(cycles_of(probe_of(Probe::Kind::tile, g_.mr, g_.nr, pc.size, accumulates)),
              {{Access::load, packed_a_ + ir.first * depth, g_.mr * depth},
               {Access::load, packed_b_ + jr.first * depth, g_.nr * depth}});
    batch.add(copying, {{Access::store, c, ir.size * kFloat, jr.size, g_.m * kFloat}});
  }

  Gemm g_;
  CoreModel& core_;
  const Constants& constants_;
  bool whole_;
  Chip chip_;
  std::map<Probe, double> cycles_;
  std::uintptr_t free_ = kPage;
  std::uintptr_t a_ = take(g_.m * g_.k);
  std::uintptr_t b_ = take(g_.k * g_.n);
  std::uintptr_t c_ = take(g_.m * g_.n);
  std::uintptr_t packed_a_ = take((g_.mc + g_.mr) * g_.kc);
  std::uintptr_t packed_b_ = take((g_.nc + g_.nr) * g_.kc);
};

}  // namespace

GemmCost model_gemm(const Gemm& gemm, CoreModel& core, const Constants& constants, bool whole) {
  // The board repeats the call, so a small one finds part of its matrices in the caches.
  constexpr size_t kLargestThatStays = 8;
  Replay replay(gemm, core, constants, whole);
  const size_t floats = gemm.m * gemm.k + gemm.k * gemm.n + gemm.m * gemm.n;
  if (floats * kFloat < kLargestThatStays * constants.chip.l2_bytes) {
    replay.run();
  }
  return replay.run();
}

double step_cycles(const Gemm& gemm, CoreModel& core, const Constants& constants) {
  constexpr size_t kSteps = 16;
  const auto tile = [&](size_t k) {
    return probe_of(Probe::Kind::tile, gemm.mr, gemm.nr, k, true);
  };
  return core.cost({{tile(kSteps), -1}, {tile(2 * kSteps), 1}}).board_cycles(constants.issue) /
         kSteps;
}

}  // namespace rvvtune::sweep
