#include "simulate/simulation.h"

#include <cmath>

#include "input/lists.h"
#include "trace/requests.h"

namespace rvvtune {
namespace {

// A minute or so. A user's tile might never end on zeros.
constexpr double kMostInstructions = 3e10;

class Simulation {
 public:
  Simulation(const Launch& launch, std::span<const int> cores, const Constants& constants,
             CoreModel& core_model, Extent extent)
      : constants_(constants),
        core_model_(core_model),
        extent_(extent),
        process_(launch),
        tracer_(process_),
        memory_(constants.chip) {
    for (const int core : cores) {
      workers_.push_back({Thread(process_, constants.vlen),
                          Core(memory_, static_cast<std::size_t>(core) / spec().cores_per_l2)});
    }
    workers_[0].thread.begin(process_.first_thread());
    begin_stage(1, 0);
  }

  Simulated run() {
    while (!stopped_) {
      // Its turn is short beside DRAM's latency.
      Worker& worker = **std::ranges::min_element(
          running_, {}, [](const Worker* one) { return one->core.clock(); });
      const double end =
          running_.size() == 1 ? HUGE_VAL : worker.core.clock() + spec().dram_latency / 4;
      if (!worker.core.is_idle()) {
        worker.core.run_until(end);
      } else if (std::exchange(worker.thread.asks, false)) {
        answer(worker);
      } else {
        trace(worker);
      }
    }
    cost_.threads = constants_.cycles(cost_.meetings);
    return {cost_, process_.output(), std::move(tracer_.paths()), std::move(order_)};
  }

 private:
  struct Worker {
    Thread thread;
    Core core;
    std::optional<ThreadStart> start = std::nullopt;
    bool skips = false;  // it is in a piece that is left out
  };

  [[nodiscard]] const ChipSpec& spec() const { return constants_.chip; }

  void trace(Worker& worker) {
    instructions_ += static_cast<double>(tracer_.run(worker.thread, started_ && !worker.skips));
    if (instructions_ > kMostInstructions) {
      process_.fail("it does not end");
    }
    if (std::deque<Path>& paths = tracer_.paths(); timed_paths_ < paths.size()) {
      std::vector<const Path*> fresh;
      for (std::size_t i = timed_paths_; i < paths.size(); ++i) {
        fresh.push_back(&paths[i]);
      }
      for (const CoreCost& cost : core_model_.costs(fresh)) {
        PathCost& path = paths[timed_paths_++].cost;
        path.pipeline_cycles = cost.cycles;
        path.cycles = cost.board_cycles(constants_.issue);
      }
    }
    if (extent_.keeps_order) {
      std::ranges::transform(worker.thread.trace.steps, std::back_inserter(order_),
                             &Trace::Step::path);
    }
    if (!worker.thread.trace.steps.empty()) {
      worker.core.take(worker.thread.trace);
    }
  }

  void begin_stage(std::size_t team, double cycle) {
    std::vector<Core*> cores;
    for (Worker& worker : std::span(workers_).first(team)) {
      running_.push_back(&worker);
      cores.push_back(&worker.core);
    }
    for (Core* core : cores) {
      const auto sharers = std::ranges::count(cores, &core->cluster(),
                                              [](const Core* one) { return &one->cluster(); });
      core->start(cycle, static_cast<double>(sharers));
    }
    team_ = team;
    pieces_.begin_stage(cores);
  }

  // Books the stage that the whole team has now ended, and begins the next.
  void next_stage(std::size_t team) {
    Tally slowest;
    double compute = 0;
    double end = 0;
    for (const Worker& worker : std::span(workers_).first(team_)) {
      const Tally own = sum_of(worker.core.tallies());
      slowest = own.cycles() > slowest.cycles() ? own : slowest;
      compute = std::max(compute, own.pipeline_cycles);
      end = std::max(end, worker.core.clock());
      add_parts(cost_.by_part, worker.core.tallies());
    }
    cost_.compute += compute;
    cost_.loads += slowest.path_cycles - compute;
    cost_.stalls.add(slowest);
    running_.clear();
    begin_stage(team, end);
  }

  void fork(Address function, std::uint64_t argument, std::size_t team) {
    if (team_ != 1 || team > workers_.size()) {
      process_.fail("it started more threads than it has cores");
    }
    for (std::size_t i = 1; i < team; ++i) {
      Worker& worker = workers_[i];
      worker.start = worker.start ? worker.start : process_.new_thread();
      worker.thread.begin({function, worker.start->stack, worker.start->thread_pointer});
      worker.thread.hart.x[Hart::kGp] = workers_[0].thread.hart.x[Hart::kGp];
      worker.thread.hart.x[Hart::kA0] = argument;
      worker.thread.hart.x[Hart::kA0 + 1] = i;
    }
    ++cost_.meetings.forks;
    cost_.meetings.arrivals += static_cast<double>(team);
    next_stage(team);
  }

  void wait_for_team(Worker& worker, bool joins) {
    pieces_.leave(static_cast<std::size_t>(&worker - workers_.data()));
    std::erase(running_, &worker);
    if (running_.empty()) {
      if (!joins && team_ > 1) {
        ++cost_.meetings.barriers;
        cost_.meetings.arrivals += static_cast<double>(team_);
      }
      next_stage(joins ? 1 : team_);
    }
  }

  void begin_piece(Worker& worker, std::uint64_t kind) {
    const auto mean = pieces_.begin(static_cast<std::size_t>(&worker - workers_.data()), kind);
    worker.skips = mean.has_value();
    if (mean) {
      worker.core.skip(*mean);
    }
    worker.thread.hart.x[Hart::kA0] = worker.skips ? 0 : 1;
  }

  void answer(Worker& worker) {
    auto& x = worker.thread.hart.x;
    const std::span<std::uint64_t, 6> arguments(&x[Hart::kA0], 6);
    if (std::exchange(worker.skips, false)) {
      worker.core.end_skip();
    }
    switch (const auto request = static_cast<Service>(x[Hart::kA7])) {
      case Service::start:
        pieces_ = Pieces(spec(), extent_);
        next_stage(1);
        started_ = true;
        cost_ = {};
        order_.clear();
        for (Path& path : tracer_.paths()) {
          path.runs = 0;
        }
        return;
      case Service::stop:
        stopped_ = true;
        next_stage(1);
        return;
      case Service::fork:
        fork(arguments[0], arguments[1], arguments[2]);
        return;
      case Service::barrier:
      case Service::join:
        wait_for_team(worker, request == Service::join);
        return;
      case Service::name_routine:
        tracer_.name_routine(arguments[0], arguments[1] % kParts);
        return;
      case Service::piece:
        begin_piece(worker, arguments[0]);
        return;
    }
    arguments[0] = static_cast<std::uint64_t>(process_.system_call(x[Hart::kA7], arguments));
  }

  const Constants& constants_;
  CoreModel& core_model_;
  Extent extent_;
  Process process_;
  Tracer tracer_;
  Memory memory_;
  std::vector<Worker> workers_;
  std::vector<Worker*> running_;  // those of the team that have not reached the stage's end
  std::size_t team_ = 1;
  Pieces pieces_{spec(), extent_};
  std::size_t timed_paths_ = 0;
  double instructions_ = 0;
  bool started_ = false;
  bool stopped_ = false;
  CallCost cost_;
  std::vector<const PathCost*> order_;
};

}  // namespace

void CallCost::add(const CallCost& other, double times) {
  compute += times * other.compute;
  loads += times * other.loads;
  stalls.add(other.stalls, times);
  for (const auto count : {&Meetings::forks, &Meetings::barriers, &Meetings::arrivals}) {
    meetings.*count += times * other.meetings.*count;
  }
  threads += times * other.threads;
  add_parts(by_part, other.by_part, times);
}

Simulated simulate(const Launch& launch, std::span<const int> cores, const Constants& constants,
                   CoreModel& core_model, Extent extent) {
  return Simulation(launch, cores, constants, core_model, extent).run();
}

}  // namespace rvvtune
