#include "simulate/model_source.h"

#include <cmath>
#include <future>

#include "input/hash.h"
#include "input/record.h"
#include "machine/subprocess.h"
#include "result/result.h"
#include "simulate/explanation.h"
#include "simulate/range.h"

namespace rvvtune {
namespace {

// About half a second of QEMU, with the reference.
constexpr double kVerifiedMacs = 2e6;

// Only a crash or a whole answer is the kernel's doing. All else is the tool's own failure.
Verdict verdict_in(const Finished& finished, const Problem& checked) {
  if (is_crash(finished.status)) {
    return {checked,
            {HUGE_VAL, HUGE_VAL, "under QEMU it ended with " + describe_status(finished.status)},
            std::nullopt};
  }
  try {
    const Json answer = parse_json(finished.out, "the answer");
    Verdict verdict = read_as<Check>(Field(answer, "the answer")["results"].items().at(0)).verdict;
    if (finished.status == (verdict.passed() ? 0 : 1)) {
      return verdict;
    }
  } catch (const InputError&) {
    throw_failure_of("verifying under QEMU gave no answer, and", finished);
  }
  throw_failure_of("verifying under QEMU", finished);
}

std::int64_t whole(double value) { return std::llround(value); }

}  // namespace

ModelSource::ModelSource(const Board& board, Tools tools, const std::filesystem::path& cache_folder,
                         bool explain)
    : machine_(machine_of(board)),
      constants_(constants_of(board)),
      variations_(variations_of(board)),
      errors_(board.errors),
      core_(std::move(tools), cache_folder),
      program_(core_.tools().probe_program),
      user_program_(core_.tools().user_probe_program),
      explain_(explain) {}

std::string ModelSource::code_hash() const { return stable_hash(program_.bytes); }

// The model holds no operands, so only its patience limits a problem.
double ModelSource::memory_for(const Workload& workload) const {
  constexpr double kMostMacs = 1e13;
  constexpr double kMostWeights = 1e11;
  const Problem problem = workload.largest();
  if (problem.macs() > kMostMacs || problem.with_m(1).macs() > kMostWeights) {
    throw InputError("{} has too many tiles to model one by one; choose a smaller problem",
                     describe(problem));
  }
  return 0;
}

const Executable& ModelSource::program_for(const Config& config) const {
  return config.method == RVVGEMM_METHOD_USER ? user_program_ : program_;
}

LibraryCall ModelSource::call_of(const Problem& problem, const Config& config) {
  return {program_for(config), core_, machine_, problem, config};
}

void ModelSource::foresee(const Problem& problem, std::span<const Config> configs) {
  std::map<Config, std::future<Nominal>> running;
  for (const Config& config : configs) {
    if (!nominals_.contains({problem, config}) && !running.contains(config)) {
      running[config] = std::async(std::launch::async, [this, call = call_of(problem, config)] {
        const Stopwatch watch;
        return Nominal{call.multiply(constants_, kQuick).cost, watch.seconds()};
      });
    }
  }
  for (auto& [config, found] : running) {
    nominals_[{problem, config}] = found.get();
  }
}

const ModelSource::Nominal& ModelSource::nominal(const Problem& problem, const Config& config) {
  foresee(problem, {&config, 1});
  return nominals_.at({problem, config});
}

double ModelSource::estimate_ns(const Problem& problem) {
  return sample(problem, std::array{named_config("default", machine_.target, problem)})[0];
}

std::vector<double> ModelSource::sample(const Problem& problem, std::span<const Config> configs) {
  std::vector<double> times;
  times.reserve(configs.size());
  for (const Config& config : configs) {
    times.push_back(std::round(ns_of(nominal(problem, config).cost.total())));
  }
  return times;
}

Measurement ModelSource::measurement_of(const Problem& problem, const Config& config,
                                        std::string kernel, const CallCost& cost) const {
  const Tally code = sum_of(cost.by_part);
  return {config,
          std::move(kernel),
          {std::round(ns_of(cost.total()))},
          problem.n,
          no_counts("a model has no hardware counters; run on a board"),
          std::nullopt,
          Modelled{.compute_ns = whole(ns_of(cost.compute)),
                   .memory_ns = whole(ns_of(cost.memory())),
                   .threads_ns = whole(ns_of(cost.threads)),
                   .compute_cycles = whole(cost.compute),
                   .memory_cycles = whole(cost.memory()),
                   .instructions = whole(code.instructions),
                   .vector_instructions = whole(code.vector_instructions)}};
}

// The profile's own, and then those of each variation. Cores that share an L2 fall in and out of
// step by the luck of its evictions, so for several workers some with other seeds follow.
std::vector<Constants> ModelSource::all_constants(int threads) const {
  constexpr std::uint32_t kFurtherSeeds = 4;
  std::vector<Constants> all{constants_};
  std::ranges::transform(variations_, std::back_inserter(all), &Variation::constants);
  for (std::uint32_t more = 1; threads > 1 && more <= kFurtherSeeds; ++more) {
    all.emplace_back(constants_).chip.eviction_seed += more;
  }
  return all;
}

// The time changes as `cycles` do, which are under each of all_constants().
void ModelSource::add_range(const Problem& problem, const std::vector<double>& cycles,
                            Measurement& measured) const {
  constexpr double kDigits = 1e4;
  Modelled& modelled = *measured.modelled;
  modelled.cut_short = cycles.empty();
  if (modelled.cut_short) {
    return;
  }
  const double ns = measured.median_ns();
  for (const double varied : std::span(cycles).subspan(1, variations_.size())) {
    modelled.varied_ns.push_back(std::round(ns * varied / cycles[0]));
  }
  const auto [low, high] =
      range_around(ns, errors_, dtype_name(problem.dtype), variations_, modelled.varied_ns);
  modelled.range_ns = {whole(low), whole(high)};
  std::vector<double> factors{1};
  for (const double other : std::span(cycles).subspan(1 + variations_.size())) {
    factors.push_back(std::round(kDigits * other / cycles[0]) / kDigits);
  }
  if (factors.size() > 1) {
    modelled.scatter = {std::ranges::min(factors), std::ranges::max(factors)};
  }
}

Measurement ModelSource::predict(const Problem& problem, const Config& config,
                                 const std::function<bool()>& stop) {
  constexpr double kTooQuickToStop = 0.03;  // seconds a simulation
  const LibraryCall call = call_of(problem, config);
  const auto& [quick, seconds] = nominal(problem, config);
  auto thorough = std::async(std::launch::async, [&] { return call.multiply(constants_).cost; });
  const std::vector<double> cycles = cycles_under(
      all_constants(config.threads), quick,
      [&](const Constants& varied) { return call.multiply(varied, kQuick).cost; },
      seconds < kTooQuickToStop ? Effort().stop : stop);
  const CallCost cost = thorough.get();
  Measurement measured =
      measurement_of(problem, config, kernel_of(machine_.target, problem, config), cost);
  add_range(problem, cycles, measured);
  if (explain_) {
    measured.modelled->explanation =
        explain(program_for(config), core_, machine_, constants_, problem, config, cost);
  }
  return measured;
}

Measurement ModelSource::predict_peer(const Problem& problem, Config config,
                                      const std::function<bool()>& stop) {
  std::vector<int> cores = peer_.value().only_cores.empty()
                               ? machine_.topology.order(static_cast<Placement>(config.placement))
                               : peer_->only_cores;
  config.threads = std::min(config.threads, static_cast<int>(cores.size()));
  cores.resize(static_cast<std::size_t>(config.threads));
  const PeerCall call(
      *peer_, core_,
      {dtype_name(problem.dtype), problem.m, problem.n, problem.k, problem.cold, problem.routing},
      cores, constants_);
  auto thorough = std::async(std::launch::async, [&] { return call.multiply(constants_); });
  const auto sketch = [&](const Constants& varied) { return call.sketch(varied); };
  const std::vector<double> cycles =
      cycles_under(all_constants(config.threads), sketch(constants_), sketch, stop);
  const auto [cost, kernel] = thorough.get();
  Measurement measured = measurement_of(
      problem, config, fmt::format("ggml_{}_{}", dtype_name(problem.dtype), lower_case(kernel)),
      cost);
  add_range(problem, cycles, measured);
  return measured;
}

std::vector<Measurement> ModelSource::measure(const Problem& problem,
                                              std::span<const Config> configs,
                                              const Effort& effort) {
  std::vector<Contender> all =
      mapped(configs, [&](const Config& one) { return Contender{problem, one}; });
  if (effort.peer) {
    all.push_back({problem, *effort.peer, true});
  }
  return measure_each(all, effort);
}

// A peer's config has no layout, and so is none of ours.
std::vector<Measurement> ModelSource::measure_each(std::span<const Contender> contenders,
                                                   const Effort& effort) {
  return mapped(contenders, [&](const Contender& one) {
    Measurement& known = predictions_[{one.problem, one.config}];
    if (!known.modelled || known.modelled->cut_short) {
      known = one.by_peer ? predict_peer(one.problem, one.config, effort.stop)
                          : predict(one.problem, one.config, effort.stop);
    }
    return known;
  });
}

Verdict ModelSource::verify(const Problem& problem, const Config& config) {
  Problem reduced = reduced_problem(problem, config, kVerifiedMacs);
  reduced.routing.own_rows = false;  // as with --experts
  if (const auto known = verdicts_.find({reduced, config}); known != verdicts_.end()) {
    return known->second;
  }
  std::vector<std::string> arguments{"-E",
                                     "OMP_WAIT_POLICY=passive",
                                     core_.tools().program,
                                     "verify",
                                     "--json",
                                     "--config",
                                     describe(config),
                                     "--m",
                                     std::to_string(reduced.m),
                                     "--n",
                                     std::to_string(reduced.n),
                                     "--k",
                                     std::to_string(reduced.k),
                                     "--dtype",
                                     dtype_name(reduced.dtype),
                                     "--activations",
                                     rvvgemm::type_info(reduced.x_type).name};
  for (const auto& [wanted, flag] :
       {std::pair(reduced.bias, std::string("--bias")),
        std::pair(reduced.act_order, std::string("--act-order")),
        std::pair(!reduced.routing.is_dense(),
                  fmt::format("--experts={}of{}", reduced.routing.chosen, reduced.routing.experts)),
        std::pair(reduced.group_size != 0, fmt::format("--group-size={}", reduced.group_size))}) {
    if (wanted) {
      arguments.push_back(flag);
    }
  }
  const Finished finished = run_process(core_.tools().guest(arguments));
  return verdicts_.emplace(std::pair(reduced, config), verdict_in(finished, reduced)).first->second;
}

// The ceiling, for threads that are spread over the clusters.
double ModelSource::dram_rate(int threads) const {
  const auto clusters = std::min<std::ptrdiff_t>(threads, std::ssize(machine_.topology.clusters));
  return std::min(constants_.chip.dram_rate,
                  static_cast<double>(clusters) * constants_.chip.dram_cluster_rate);
}

std::optional<Roofs> ModelSource::roofs(std::span<const rvvgemm_dtype> dtypes,
                                        std::span<const int> threads, double /*seconds*/) {
  const double cycles_per_ns = constants_.cycles_per_ns;
  Roofs roofs;
  for (const int count : threads) {
    roofs.bytes_per_ns[count] = cycles_per_ns * dram_rate(count);
    for (const rvvgemm_dtype dtype : dtypes) {
      const bool narrow = std::ranges::any_of(
          kernels_for(machine_.target, dtype, rvvgemm::format_of(dtype).usual_x_type),
          [](const rvvgemm::Kernel* kernel) { return kernel->loop.sums == rvvgemm::Sums::i16; });
      const int cores = std::min(count, machine_.cores);
      const bool has_variant = rvvgemm::find_variant(machine_.target, dtype) != nullptr;
      const int fast = has_variant ? std::min(cores, machine_.board->unit_cores) : 0;
      roofs.macs_per_ns[dtype_name(dtype)][count] =
          cycles_per_ns *
          (fast * constants_.unit_macs_per_cycle +
           (cores - fast) * (narrow ? constants_.int16_macs_per_cycle : constants_.macs_per_cycle));
    }
  }
  return roofs;
}

// One core reads the weight and writes it again.
double ModelSource::pack_ns(const Problem& problem, const Config& config) {
  return std::round(
      ns_of(call_of(problem, config).packing_cycles(constants_) +
            2 * problem.matrix_bytes() / (dram_rate(1) * constants_.chip.sustained_dram_share)));
}

}  // namespace rvvtune
