#include "measure/clock_source.h"

#include <algorithm>
#include <cmath>

#include "machine/statistics.h"
#include "measure/sampling.h"

namespace rvvtune {
namespace {

// A search needs about this many calls of each problem to get anywhere.
constexpr double kSearchCalls = 600;

// Whole pairs of the usual panels; a real slice also has some for every thread.
constexpr std::int64_t kSliceUnit = 256;
constexpr std::int64_t kEmulatedSliceUnit = 64;

}  // namespace

double reference_macs(const Machine& machine, double seconds) {
  constexpr double kEmulatedRate = 1e7;
  constexpr double kBoardRate = 1e8;  // an in-order core
  constexpr double kHostRate = 3e8;
  if (machine.emulated) {
    return seconds * kEmulatedRate;
  }
  return seconds * (machine.target.features.has(rvvgemm::Feature::avx2) ? kHostRate : kBoardRate);
}

// The roofs are measured without a rig, but the verifier's references stay beside one. The least
// that a problem can be reduced to is a few panels.
double bytes_to_time(const Machine& machine, const Workload& workload) {
  const Problem largest = workload.largest();
  const double rig = rig_size_on(machine, largest, workload.widest_block_n).total_bytes();
  const double roofs = machine.emulated ? 0 : static_cast<double>(cold_bytes(machine.topology));
  const Problem least = largest.one_product().with_n(
      std::min<std::int64_t>(largest.n, std::int64_t{4} * workload.widest_block_n));
  return std::max(rig, roofs) + std::max(Verifier::kKeptBytes, verification_bytes(least));
}

ClockSource::ClockSource(Machine machine, int team_size, double verify_seconds, PeerLibrary* peer)
    : machine_(std::move(machine)),
      conditions_("/", allowed_cpus()),
      team_size_(team_size),
      team_(machine_.topology, team_size),
      verifier_(reference_macs(machine_, verify_seconds), rvvgemm_linear, Verifier::kKeptBytes),
      peer_(peer) {}

double ClockSource::memory_for(const Workload& workload) const {
  // In a process of its own, a peer holds the weights twice: plain, and in its own layout.
  const RigSize size = rig_size_on(machine_, workload.largest(), workload.widest_block_n);
  const bool apart = peer_ != nullptr && !peer_->shares_our_threads();
  const double experts = size.problem.weight_bytes() - size.problem.matrix_bytes();
  return bytes_to_time(machine_, workload) + (apart ? 2 * (size.total_bytes() + experts) : 0);
}

double ClockSource::estimate_ns(const Problem& problem) {
  if (const auto known = estimates_.find(problem); known != estimates_.end()) {
    return known->second;
  }
  const auto threads = static_cast<std::int64_t>(team_.thread_ids().size());
  Problem small = problem.with_n(
      std::min(problem.n, kEmulatedSliceUnit * (machine_.emulated ? 1 : 2 * threads)));
  small.k = std::min<std::int64_t>(problem.k, machine_.emulated ? 256 : 2048);
  small = small.one_product();
  small.m = std::min<std::int64_t>(small.m, machine_.emulated ? 16 : 64);
  double best = small.macs();  // one MAC a nanosecond, if no baseline runs
  for (const char* name : {"default", "sglang"}) {
    if (const Config whole = named_config(name, machine_.target, problem);
        !guard.has_crashed(problem, whole)) {
      guard.about_to_run(problem, whole);
      const Config config = named_config(name, machine_.target, small, static_cast<int>(threads));
      Rig rig({small, config.block_n, 0}, team_);
      best = std::min({rig.time_call(small, config), rig.time_call(small, config),
                       rig.time_call(small, config)});
      break;
    }
  }
  // The sample was warm. Cold weights take at least what a modest memory bus needs for them.
  constexpr double kBytesPerNs = 10;
  const double streaming = problem.cold ? problem.weight_bytes() / kBytesPerNs : 0;
  return estimates_[problem] = std::max(streaming, best * problem.macs() / small.macs());
}

// The most channels, in whole units, for which a call takes about `call_ns`.
std::int64_t ClockSource::slice_within(const Problem& problem, double call_ns, std::int64_t unit) {
  const double share = call_ns / estimate_ns(problem);
  if (share >= 1) {
    return problem.n;
  }
  const auto units = static_cast<std::int64_t>(share * static_cast<double>(problem.n)) / unit;
  return std::min(problem.n, std::max<std::int64_t>(1, units) * unit);
}

void ClockSource::open(const Workload& workload, double search_seconds) {
  rig_.reset();
  slices_.clear();
  if (peer_ != nullptr) {
    peer_->close();
  }
  for (const Problem& problem : search_seconds > 0 ? workload.problems : std::vector<Problem>()) {
    slices_[problem] = slice_within(
        problem,
        search_seconds * 1e9 / kSearchCalls / static_cast<double>(workload.problems.size()),
        machine_.emulated ? kEmulatedSliceUnit : kSliceUnit * machine_.target.threads);
  }
  rig_ = std::make_unique<Rig>(rig_size_on(machine_, workload.largest(), workload.widest_block_n),
                               team_);
}

std::int64_t ClockSource::sampled_n(const Problem& problem) const {
  const auto slice = slices_.find(problem);
  return slice == slices_.end() ? problem.n : slice->second;
}

double ClockSource::time_scaled(const Problem& problem, std::int64_t n, const Config& config,
                                Counters* counters) {
  conditions_.poll();
  guard.about_to_run(problem, config);
  return std::round(rig_->time_call(problem.with_n(n), config, counters) *
                    static_cast<double>(problem.n) / static_cast<double>(n));
}

std::vector<double> ClockSource::sample(const Problem& problem, std::span<const Config> configs) {
  return mapped(configs, [&](const Config& config) {
    return time_scaled(problem, sampled_n(problem), config);
  });
}

std::int64_t ClockSource::measured_n(const Problem& problem, std::span<const Config> configs,
                                     const Effort& effort) {
  if (!effort.may_slice || machine_.emulated) {
    return effort.may_slice ? sampled_n(problem) : problem.n;
  }
  constexpr double kAlwaysAffordableSeconds = 0.1;
  const double calls = calls_to_measure(configs.size(), effort.least_rounds);
  const std::int64_t panel_pair =
      std::int64_t{2} * std::ranges::max(configs, {}, &Config::block_n).block_n;
  return slice_within(problem, std::max(effort.seconds, kAlwaysAffordableSeconds) * 1e9 / calls,
                      panel_pair * machine_.target.threads);
}

double ClockSource::time_peer(const Contender& peer, std::int64_t n, const Contender& ours) {
  constexpr double kShortCallNs = 2e6;
  const auto time = [&] { return peer_->time_call(peer.problem.with_n(n), peer.config, *rig_); };
  double ns = 0;
  if (peer_->shares_our_threads()) {
    const auto size = static_cast<int>(team_.thread_ids().size());
    ns = time();
    team_.form(size);  // it may have chosen fewer threads than it was given
  } else {
    Team::rest_during([&] { ns = time(); });
    // A short call would otherwise pay for the other process's use of the cores.
    if (ns < kShortCallNs) {
      time_scaled(ours.problem, std::min(n, ours.problem.n), ours.config);
    }
  }
  return std::round(ns * static_cast<double>(peer.problem.n) / static_cast<double>(n));
}

// Starting and stopping the counters takes microseconds, so short calls are counted many at a time.
std::vector<Count> ClockSource::count(const Problem& problem, const Measurement& timed,
                                      const Effort& effort) {
  constexpr double kLeastWindowNs = 2e6;
  constexpr double kMostWindowNs = 2e7;  // a few of the kernel's turns, where it must multiplex
  constexpr double kShareOfEffort = 0.02;
  const std::span<const pid_t> team = team_.thread_ids();
  Counters counters(
      events_for(machine_.board),
      team.first(std::min(team.size(), static_cast<std::size_t>(timed.config.threads))));
  const double slices = static_cast<double>(problem.n) / static_cast<double>(timed.timed_n);
  const double window_ns =
      std::clamp(effort.seconds * 1e9 * kShareOfEffort, kLeastWindowNs, kMostWindowNs);
  const double calls = std::ceil(window_ns * slices / median(timed.samples_ns));
  if (counters.any_open()) {
    guard.about_to_run(problem, timed.config);
    rig_->count_calls(problem.with_n(timed.timed_n), timed.config, static_cast<std::size_t>(calls),
                      counters);
  }
  std::vector<Count> counts = counters.read();
  for (Count& count : counts) {
    count.value = count.value ? std::optional(*count.value * (slices / calls)) : std::nullopt;
  }
  return counts;
}

Measurement ClockSource::measure_bare(const Problem& problem, const Config& config) {
  Counters counters(events_for(machine_.board), team_.thread_ids());
  const double ns = time_scaled(problem, problem.n, config, &counters);
  std::vector<Count> counts = counters.read();
  for (Count& count : counts) {
    count.note += count.note.empty() ? "" : "; ";
    count.note += "it is of a single call, so it includes starting and stopping the counters";
  }
  return {config, kernel_of(machine_.target, problem, config), {ns}, problem.n, counts};
}

std::vector<Measurement> ClockSource::interleave(const Problem& problem,
                                                 std::span<const Config> configs,
                                                 const Effort& effort) {
  std::vector<Contender> contenders =
      mapped(configs, [&](const Config& config) { return Contender{problem, config}; });
  if (effort.peer) {
    contenders.push_back({problem, *effort.peer, true});
  }
  return interleave(contenders, measured_n(problem, configs, effort), effort);
}

std::vector<Measurement> ClockSource::measure_each(std::span<const Contender> contenders,
                                                   const Effort& effort) {
  return interleave(contenders, rvvgemm::kMaxSize, effort);
}

// The first contender is ours.
std::vector<Measurement> ClockSource::interleave(std::span<const Contender> contenders,
                                                 std::int64_t most_n, const Effort& effort) {
  std::vector<Measurement> measurements;
  for (const auto& [problem, config, by_peer] : contenders) {
    const std::int64_t n = std::min(most_n, problem.n);
    std::string kernel = by_peer ? "" : kernel_of(machine_.target, problem, config);
    if (by_peer) {
      Team::rest_during([&, one = Contender{problem.with_n(n), config}] {
        kernel = peer_->open(one.problem, one.config);
      });
    }
    measurements.push_back({config, kernel, {}, n, {}});
  }
  const auto time = [&](std::size_t index) {
    const Contender& one = contenders[index];
    const std::int64_t n = measurements[index].timed_n;
    return one.by_peer ? time_peer(one, n, contenders.front())
                       : time_scaled(one.problem, n, one.config);
  };

  // Rounds that are not kept, until clocks, branch predictors and workspaces have settled.
  constexpr double kWarmUpShare = 0.05;
  constexpr double kSettledSeconds = 0.05;
  const Stopwatch watch;
  Effort timed = effort;
  if (!machine_.emulated) {
    do {
      for (std::size_t index = 0; index < contenders.size() && watch.seconds() < effort.seconds / 4;
           ++index) {
        time(index);
      }
    } while (watch.seconds() < std::min(kSettledSeconds, effort.seconds * kWarmUpShare));
    // The counted calls come out of the same time.
    timed.seconds -= 2 * watch.seconds();
  }

  std::vector<YardstickLog> yardsticks(contenders.size());
  const auto has_yardstick = [&](const Contender& one) {
    return !machine_.emulated && !one.by_peer;
  };
  const WaitLog waits(team_.thread_ids());
  auto samples = sample_in_rounds(
      contenders.size(), timed,
      [&](std::size_t index) {
        const double ns = time(index);
        if (const Contender& one = contenders[index]; has_yardstick(one)) {
          yardsticks[index].after_call(
              ns * static_cast<double>(measurements[index].timed_n) /
                  static_cast<double>(one.problem.n),
              [&] { return rig_->read_yardstick(machine_.target, one.problem, one.config); });
        }
        return ns;
      },
      [this] { return seconds(); });

  for (std::size_t index = 0; index < contenders.size(); ++index) {
    const Contender& one = contenders[index];
    Measurement& measurement = measurements[index];
    measurement.samples_ns = std::move(samples[index]);
    if (has_yardstick(one)) {
      Yardstick& yardstick = measurement.yardstick.emplace(yardsticks[index].typical());
      yardstick.waited = waits.share(static_cast<std::size_t>(one.config.threads));
    }
    if (!one.by_peer) {
      measurement.counters = effort.stop()
                                 ? no_counts("the run was interrupted before they were read")
                                 : count(one.problem, measurement, effort);
    }
  }
  return measurements;
}

// A peer on fewer of our threads than the team has would end the others at every call. So the team
// shrinks to the peer's size meanwhile, and a baseline that needs more threads is timed afterwards.
std::vector<Measurement> ClockSource::measure(const Problem& problem,
                                              std::span<const Config> configs,
                                              const Effort& effort) {
  if (effort.bare) {
    return {measure_bare(problem, configs.front())};
  }
  if (!effort.peer || !peer_->shares_our_threads()) {
    return interleave(problem, configs, effort);
  }
  const int size = effort.peer->threads > 1 ? effort.peer->threads : team_size_;
  std::vector<Config> beside;
  std::vector<Config> afterwards;
  for (const Config& config : configs) {
    (config.threads <= size ? beside : afterwards).push_back(config);
  }
  Effort part = effort;
  part.seconds /= afterwards.empty() ? 1 : 2;
  team_.form(size);
  std::vector<Measurement> found = interleave(problem, beside, part);
  const Measurement of_peer = found.back();
  found.pop_back();
  team_.form(team_size_);
  if (!afterwards.empty()) {
    part.peer.reset();
    std::ranges::move(interleave(problem, afterwards, part), std::back_inserter(found));
  }
  std::vector<Measurement> ordered = mapped(configs, [&](const Config& config) {
    return *std::ranges::find(found, config, &Measurement::config);
  });
  ordered.push_back(of_peer);
  return ordered;
}

bool ClockSource::team_sleeps() {
  team_.get_ready(Placement::compact, team_size_);
  return team_.sleeps();
}

Verdict ClockSource::verify(const Problem& problem, const Config& config) {
  team_.get_ready(static_cast<Placement>(config.placement), config.threads);
  guard.about_to_run(problem, config);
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
  const WeightOperands operands = random_weight(problem, 0);
  const rvvgemm_shape shape = problem.shape();
  const rvvgemm_layout layout = config.layout();
  std::size_t bytes = 0;
  expect_ok(rvvgemm_packed_size(&shape, &layout, &bytes));
  const Pages packed(bytes);
  rvvgemm_weight weight{};
  const Stopwatch watch;
  expect_ok(operands.pack(shape, layout, packed.span(), weight));
  return watch.ns();
}

}  // namespace rvvtune
