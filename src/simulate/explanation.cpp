#include "simulate/explanation.h"

#include <cmath>

#include "driver/walk.h"
#include "simulate/inner_loop.h"

namespace rvvtune {
namespace {

// Whole-register stores, loads and moves: what a compiler adds when it runs out of registers.
// Tiles on slabs load their operands so, and would still have to store what they spill.
bool is_spill(const std::string& mnemonic, bool reads_slabs) {
  if (reads_slabs && mnemonic.starts_with("vl")) {
    return false;
  }
  const bool moves = mnemonic.starts_with("vmv") && mnemonic.ends_with("r.v");
  return moves || (mnemonic.size() > 3 && mnemonic[0] == 'v' && std::isdigit(mnemonic[2]) != 0 &&
                   mnemonic[3] == 'r');
}

struct TileCost {
  CoreCost cost;
  std::map<std::string, double> mix;

  void add(CoreModel& core, const Simulated& call, double times) {
    for (const Path& path : call.paths) {
      if (path.cost.part == kTiles) {
        const double runs = times * static_cast<double>(path.runs);
        cost.add(core.costs(std::array{&path}).front(), runs);
        for (const std::string_view instruction : core.disassembled(path.words)) {
          mix[std::string(words_of(instruction).front())] += runs;
        }
      }
    }
  }
};

// All that the tile ran, in order.
Words words_of_tile(const Simulated& call) {
  std::map<const PathCost*, const Path*> paths;
  for (const Path& path : call.paths) {
    paths[&path.cost] = &path;
  }
  Words words;
  for (const PathCost* cost : call.order) {
    if (const Words& own = paths.at(cost)->words; cost->part == kTiles) {
      words.insert(words.end(), own.begin(), own.end());
    }
  }
  return words;
}

void explain_call(const CallCost& cost, Explanation& found) {
  for (std::size_t part = 0; part < kParts; ++part) {
    found.cycles_by_routine[kRoutineNames[part]] = std::llround(cost.by_part[part].pipeline_cycles);
    found.stalls_by_routine[kRoutineNames[part]] = std::llround(cost.by_part[part].stall_cycles());
  }
  found.cycles_by_cause = {{"compute", std::llround(cost.compute)},
                           {"loads", std::llround(std::max(0.0, cost.loads))},
                           {"l1_refills", std::llround(cost.stalls.refill_cycles)},
                           {"l2_waits", std::llround(cost.stalls.l2_wait_cycles)},
                           {"dram_waits", std::llround(cost.stalls.dram_wait_cycles)},
                           {"store_waits", std::llround(cost.stalls.store_wait_cycles)},
                           {"threads", std::llround(cost.threads)}};
  const Tally all = sum_of(cost.by_part);
  for (const auto& [name, level] : {std::pair("l1", all.l1), std::pair("l2", all.l2)}) {
    found.traffic[name] = {std::llround(level.accesses), std::llround(level.misses),
                           std::llround(level.prefetched), std::llround(level.written)};
  }
}

}  // namespace

// The difference between two lengths of the tile is its loop, and the rest is its way in and out.
Explanation explain(const Executable& program, CoreModel& core, const Machine& machine,
                    const Constants& constants, const Problem& problem, const Config& config,
                    const CallCost& cost) {
  constexpr int kLongestIteration = 16;
  const rvvgemm::Plan plan = plan_of(machine.target, problem, config);
  const rvvgemm::RowBlock block = rvvgemm::row_block(plan, 0);
  Explanation found;
  found.rows = block.short_rows + (block.tall_tiles != 0 ? 1 : 0);
  found.columns = plan.strip_n;
  const int unit = std::max(kLongestIteration, rvvgemm::kb_unit(*plan.kernel, plan.shape));
  const auto tile_of = [&](int k) {
    Problem small = problem.one_product()
                        .with_m(static_cast<std::int64_t>(found.rows))
                        .with_n(static_cast<std::int64_t>(found.columns));
    small.k = k;
    small.cold = true;
    Config alone = config;
    alone.threads = 1;
    alone.prefetch = 0;
    alone.kb = k;
    return LibraryCall(program, core, machine, small, alone).multiply(constants, kWholeInOrder);
  };
  const Simulated twice = tile_of(2 * unit);
  const Simulated four_times = tile_of(4 * unit);
  TileCost step;
  step.add(core, twice, -0.5 / unit);
  step.add(core, four_times, 0.5 / unit);
  found.cycles_a_k_step = step.cost.cycles;
  found.board_cycles_a_k_step = step.cost.board_cycles(constants.issue);
  found.late_loads_a_k_step = step.cost.issue.late_loads;
  // A tile that loads a step ahead may have a last iteration that is cheaper than the others.
  found.cycles_a_call =
      std::max(0.0, twice.cost.by_part[kTiles].pipeline_cycles - 2 * unit * step.cost.cycles);
  for (const auto& [mnemonic, count] : step.mix) {
    if (count != 0) {
      found.mix_a_k_step[mnemonic] = count;
      found.spills_a_k_step += is_spill(mnemonic, plan.kernel->reads_slabs()) ? count : 0;
    }
  }
  found.loop =
      inner_loop(core, core.disassembled(words_of_tile(tile_of(8 * unit))), constants.issue);
  explain_call(cost, found);
  return found;
}

}  // namespace rvvtune
