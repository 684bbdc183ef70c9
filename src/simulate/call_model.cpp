#include "simulate/call_model.h"

#include <atomic>
#include <future>
#include <thread>

namespace rvvtune {
namespace {

struct Cycles {
  double compute = 0;
  double on_board = 0;
};

// The replay's workers took units at a guessed pace. They take them again at the pace that they
// turned out to have, and each core's costs grow or shrink with its work.
void share_again(const rvvgemm::Plan& plan, const CallReplay& replay, std::vector<Cycles>& cycles,
                 std::vector<PartTallies>& tallies) {
  const auto outputs = [&](std::size_t core) {
    return std::max(1.0, replay.assignments()[core].outputs);
  };
  std::vector<double> paces(cycles.size());
  for (std::size_t core = 0; core < paces.size(); ++core) {
    paces[core] = (cycles[core].on_board + sum_of(tallies[core]).stall_cycles()) / outputs(core);
  }
  const std::vector<Assignment> again = assign_work(plan, replay.cores(), paces);
  for (std::size_t core = 0; core < paces.size(); ++core) {
    const double growth = again[core].outputs / outputs(core);
    cycles[core] = {growth * cycles[core].compute, growth * cycles[core].on_board};
    for (Tally& tally : tallies[core]) {
      tally.add(std::exchange(tally, {}), growth);
    }
  }
}

}  // namespace

CallModel::CallModel(CoreModel& core, const Problem& problem, const rvvgemm::Plan& plan,
                     std::vector<int> cores, CallReplay::Extent extent)
    : plan_(plan), replay_(problem, plan, std::move(cores), extent) {
  std::vector<Census> censuses;
  std::vector<const Terms*> all;
  censuses.reserve(plan.workers());
  for (std::size_t worker = 0; worker < plan.workers(); ++worker) {
    const Census& census =
        censuses.emplace_back(take_census(problem, plan, worker, replay_.assignments()[worker]));
    for (const RoutineCalls& calls : census.routines) {
      all.push_back(&calls.terms);
    }
    all.push_back(&census.driver);
  }
  core.learn(all);
  for (const Census& census : censuses) {
    Worker& worker = workers_.emplace_back();
    for (std::size_t routine = 0; routine < kParts; ++routine) {
      worker.routines[routine] = core.cost(census.routines[routine].terms);
      worker.work[routine] = census.routines[routine].work;
    }
    worker.driver = core.cost(census.driver);
  }
}

std::map<std::string, CoreCost> CallModel::by_routine() const {
  std::map<std::string, CoreCost> parts;
  for (const Worker& worker : workers_) {
    for (std::size_t routine = 0; routine < kParts; ++routine) {
      parts[kRoutineNames[routine]].add(worker.routines[routine], 1);
    }
    parts["driver"].add(worker.driver, 1);
  }
  return parts;
}

CallCost CallModel::replay(const IssueCosts& issue, const ChipSpec& chip) const {
  const std::size_t cores = std::min(workers_.size(), chip.cores);
  std::array<std::vector<Cycles>, 2> stages{std::vector<Cycles>(cores), std::vector<Cycles>(cores)};
  std::vector<RoutineRates> rates;
  for (const Worker& worker : workers_) {
    const auto spend = [&](std::size_t stage, const CoreCost& cost) {
      Cycles& cycles = stages[stage][rates.size() % cores];
      cycles.compute += cost.cycles;
      cycles.on_board += cost.board_cycles(issue);
      return cost.board_cycles(issue);
    };
    RoutineRates own{};
    own[kTiles] = spend(1, worker.driver);  // most of which runs between tiles
    for (std::size_t routine = 0; routine < kParts; ++routine) {
      own[routine] += spend(routine == kPrepare ? 0 : 1, worker.routines[routine]);
      own[routine] /= std::max(1.0, worker.work[routine]);
    }
    rates.push_back(own);
  }

  StageTallies tallies = replay_.run(chip, rates);
  if (plan_.shares_work()) {
    share_again(plan_, replay_, stages[1], tallies[1]);
  }
  CallCost cost;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const auto cycles_of = [&](std::size_t core) {
      return stages[stage][core].on_board + sum_of(tallies[stage][core]).stall_cycles();
    };
    std::size_t slowest = 0;
    for (std::size_t core = 0; core < cores; ++core) {
      slowest = cycles_of(core) > cycles_of(slowest) ? core : slowest;
      for (std::size_t routine = 0; routine < kParts; ++routine) {
        cost.by_routine[routine].add(tallies[stage][core][routine]);
      }
    }
    const double compute = std::ranges::max(stages[stage], {}, &Cycles::compute).compute;
    cost.compute += compute;
    cost.loads += stages[stage][slowest].on_board - compute;
    cost.stalls.add(sum_of(tallies[stage][slowest]));
  }
  return cost;
}

// The library never resizes OpenMP's team, so all of it wakes however few of it work.
CallCost CallModel::with_team(CallCost cost, const Constants& constants) const {
  if (workers_.size() > 1) {
    cost.threads = constants.team_cycles(std::max(workers_.size(), constants.chip.cores),
                                         rvvgemm::prepares_in_parallel(plan_) ? 1 : 0);
  }
  return cost;
}

CallCost CallModel::cost(const Constants& constants) const {
  return with_team(replay(constants.issue, constants.chip), constants);
}

std::vector<CallCost> CallModel::costs(std::span<const Constants> all, const CallCost& first,
                                       const std::function<bool()>& stop) const {
  // A config that gives no hints is the same whether or not the core would follow them.
  const auto replayed = [this](const Constants& constants) {
    ChipSpec chip = constants.chip;
    chip.software_prefetch_share *= plan_.schedule.prefetch != 0 ? 1 : 0;
    return std::pair(constants.issue, chip);
  };
  const auto first_alike = [&](std::size_t set) {
    return static_cast<std::size_t>(std::ranges::find(all, replayed(all[set]), replayed) -
                                    all.begin());
  };
  std::vector<CallCost> costs(all.size(), first);
  std::atomic<std::size_t> next = 1;
  const auto work = [&] {
    for (std::size_t set = 0; !stop() && (set = next++) < all.size();) {
      if (first_alike(set) == set) {
        costs[set] = replay(all[set].issue, all[set].chip);
      }
    }
  };
  std::vector<std::future<void>> workers(
      std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, all.size()));
  std::ranges::generate(workers, [&] { return std::async(std::launch::async, work); });
  std::ranges::for_each(workers, &std::future<void>::get);
  if (next < all.size()) {
    return {};
  }
  for (std::size_t set = 0; set < all.size(); ++set) {
    costs[set] = with_team(costs[first_alike(set)], all[set]);
  }
  return costs;
}

}  // namespace rvvtune
