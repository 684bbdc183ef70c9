#include "measure/clock_source.h"

#include <algorithm>
#include <deque>

#include "measure/sampling.h"

namespace rvvtune {
namespace {

// A search needs about this many calls of each problem to get anywhere.
constexpr double kSearchCalls = 600;

// Whole pairs of the usual panels; a real slice also has some for every thread.
constexpr std::int64_t kSliceUnit = 256;
constexpr std::int64_t kEmulatedSliceUnit = 64;

std::vector<Count> scaled(std::vector<Count> counts, double factor) {
  for (Count& count : counts) {
    count.value = count.value ? std::optional(*count.value * factor) : std::nullopt;
  }
  return counts;
}

}  // namespace

double reference_macs(const Machine& machine, double seconds) {
  constexpr double kEmulatedRate = 1e7;
  constexpr double kBoardRate = 1e8;  // an in-order core
  constexpr double kHostRate = 3e8;
  if (machine.emulated) {
    return seconds * kEmulatedRate;
  }
  return seconds * (machine.target.isa == rvvgemm::Isa::avx2 ? kHostRate : kBoardRate);
}

ClockSource::ClockSource(Machine machine, int team_size, double verify_seconds,
                         const OpenBlas* peer)
    : machine_(std::move(machine)),
      team_(machine_.topology, team_size),
      verifier_(reference_macs(machine_, verify_seconds)),
      peer_(peer) {}

RigSize ClockSource::rig_size(const Workload& workload) const {
  return rig_size_on(machine_, workload.problems.front(), workload.widest_block_n);
}

double ClockSource::memory_for(const Workload& workload) const {
  return rig_size(workload).total_bytes();
}

double ClockSource::estimate_ns(const Problem& problem) {
  if (const auto known = estimates_.find(problem); known != estimates_.end()) {
    return known->second;
  }
  const auto threads = static_cast<std::int64_t>(team_.thread_ids().size());
  Problem small = problem.with_n(
      std::min(problem.n, kEmulatedSliceUnit * (machine_.emulated ? 1 : 2 * threads)));
  small.k = std::min<std::int64_t>(problem.k, machine_.emulated ? 256 : 2048);
  small.m = std::min<std::int64_t>(problem.m, machine_.emulated ? 16 : 64);
  const Config config = named_config("default", machine_.target, small, static_cast<int>(threads));
  Rig rig({small, config.block_n, 0}, team_);
  const double best = std::min(
      {rig.time_call(small, config), rig.time_call(small, config), rig.time_call(small, config)});
  // The sample was warm. Cold weights take at least what a modest memory bus needs for them.
  constexpr double kBytesPerNs = 10;
  const double streaming = problem.cold ? problem.weight_bytes() / kBytesPerNs : 0;
  return estimates_[problem] = std::max(streaming, best * problem.macs() / small.macs());
}

void ClockSource::open(const Workload& workload, double search_seconds) {
  rig_.reset();
  slices_.clear();
  for (const Problem& problem : search_seconds > 0 ? workload.problems : std::vector<Problem>()) {
    const double affordable_ns =
        search_seconds * 1e9 / kSearchCalls / static_cast<double>(workload.problems.size());
    const std::int64_t unit =
        machine_.emulated ? kEmulatedSliceUnit : kSliceUnit * machine_.target.threads;
    const double share = std::min(1.0, affordable_ns / estimate_ns(problem));
    const auto units = static_cast<std::int64_t>(share * static_cast<double>(problem.n)) / unit;
    slices_[problem] =
        share == 1 ? problem.n : std::min(problem.n, std::max<std::int64_t>(1, units) * unit);
  }
  rig_ = std::make_unique<Rig>(rig_size(workload), team_);
}

std::int64_t ClockSource::sampled_n(const Problem& problem) const {
  const auto slice = slices_.find(problem);
  return slice == slices_.end() ? problem.n : slice->second;
}

double ClockSource::time_scaled(const Problem& problem, std::int64_t n, const Config& config,
                                Counters* counters) {
  return rig_->time_call(problem.with_n(n), config, counters) * static_cast<double>(problem.n) /
         static_cast<double>(n);
}

std::vector<double> ClockSource::sample(const Problem& problem, std::span<const Config> configs) {
  std::vector<double> times;
  times.reserve(configs.size());
  for (const Config& config : configs) {
    times.push_back(time_scaled(problem, sampled_n(problem), config, nullptr));
  }
  return times;
}

std::vector<Measurement> ClockSource::measure(const Problem& problem,
                                              std::span<const Config> configs,
                                              const Effort& effort) {
  const std::int64_t n = effort.may_slice && machine_.emulated ? sampled_n(problem) : problem.n;
  const std::span<const pid_t> threads = team_.thread_ids();
  std::deque<Counters> counters;  // each on the threads that work, since the others only spin
  for (const Config& config : configs) {
    counters.emplace_back(
        events_for(machine_.board),
        threads.first(std::min(threads.size(), static_cast<std::size_t>(config.threads))));
  }

  const auto run_peer = [&](const rvvgemm_call& call, const void* weights) {
    peer_->run(call, weights, configs.front().threads);
  };
  const auto time = [&](std::size_t index, Counters* counting) {
    return index == configs.size() ? rig_->time_foreign(problem, configs.front().threads, run_peer)
                                   : time_scaled(problem, n, configs[index], counting);
  };
  const std::size_t count = configs.size() + (peer_ == nullptr ? 0 : 1);

  // Rounds that are not kept, until clocks, branch predictors and workspaces have settled.
  constexpr double kWarmUpShare = 0.05;
  constexpr double kSettledSeconds = 0.05;
  const Stopwatch watch;
  Effort timed = effort;
  const bool settles = effort.warm_up && !machine_.emulated;
  if (settles) {
    do {
      for (std::size_t index = 0; index < count && watch.seconds() < effort.seconds / 4; ++index) {
        time(index, nullptr);
      }
    } while (watch.seconds() < std::min(kSettledSeconds, effort.seconds * kWarmUpShare));
    timed.seconds -= watch.seconds();
  }

  std::vector<YardstickLog> yardsticks(settles ? configs.size() : 0);
  auto samples = sample_in_rounds(
      count, timed,
      [&](std::size_t index) {
        const double ns = time(index, index < counters.size() ? &counters[index] : nullptr);
        if (index < yardsticks.size()) {
          yardsticks[index].after_call(
              ns, [&] { return rig_->read_yardstick(machine_.target, problem, configs[index]); });
        }
        return ns;
      },
      [this] { return seconds(); });

  std::vector<Measurement> measurements(count);
  for (std::size_t index = 0; index < count; ++index) {
    Measurement& measurement = measurements[index];
    measurement.samples_ns = std::move(samples[index]);
    measurement.timed_n = n;
    if (index < yardsticks.size()) {
      measurement.details["yardstick"] = yardstick_json(yardsticks[index].typical());
    }
    if (index < configs.size()) {
      measurement.config = configs[index];
      measurement.kernel =
          rvvgemm::kernel_name(plan_of(machine_.target, problem, configs[index])).data();
      measurement.counters = scaled(
          counters[index].read(), static_cast<double>(problem.n) /
                                      static_cast<double>(n * std::ssize(measurement.samples_ns)));
    } else {
      measurement.config.threads = configs.front().threads;
      measurement.kernel = problem.m == 1 ? "sgemv" : "sgemm";
    }
  }
  return measurements;
}

Verdict ClockSource::verify(const Problem& problem, const Config& config) {
  return verifier_.verify(problem, config);
}

std::optional<Roofs> ClockSource::roofs(std::span<const rvvgemm_dtype> dtypes,
                                        std::span<const int> threads, double seconds) {
  if (machine_.emulated) {
    return std::nullopt;
  }
  rig_.reset();
  return measure_roofs(machine_, team_, dtypes, threads, seconds);
}

double ClockSource::pack_ns(const Problem& problem, const Config& config) {
  rig_.reset();
  return time_packing(problem, config);
}

}  // namespace rvvtune
