#include "simulate/model_source.h"

#include <bit>
#include <cmath>

#include "driver/walk.h"
#include "input/record.h"
#include "machine/subprocess.h"
#include "result/result.h"
#include "simulate/range.h"

namespace rvvtune {
namespace {

// About half a second of QEMU, with the reference.
constexpr double kVerifiedMacs = 2e6;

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
      explain_(explain) {}

// The model holds no operands, so only its patience limits a problem.
double ModelSource::memory_for(const Workload& workload) const {
  constexpr double kMostMacs = 1e13;
  constexpr double kMostWeights = 1e11;
  const Problem& problem = workload.largest();
  if (problem.macs() > kMostMacs || problem.with_m(1).macs() > kMostWeights) {
    throw InputError("{} has too many tiles to model one by one; choose a smaller problem",
                     describe(problem));
  }
  return 0;
}

CallModel ModelSource::model_of(const Problem& problem, const Config& config) {
  return {core_, problem, plan_of(machine_.target, problem, config),
          machine_.topology.order(static_cast<Placement>(config.placement))};
}

const ModelSource::Nominal& ModelSource::nominal(const Problem& problem, const Config& config) {
  if (const auto known = nominals_.find({problem, config}); known != nominals_.end()) {
    return known->second;
  }
  const CallModel model = model_of(problem, config);
  const Stopwatch watch;
  const CallCost cost = model.cost(constants_);
  return nominals_[{problem, config}] = {cost, watch.seconds()};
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

Explanation ModelSource::explain(const rvvgemm::Plan& plan, const CallModel& model,
                                 const CallCost& cost) {
  // The difference between two lengths of the tile is its loop, and the rest is its way in and out.
  const rvvgemm::RowBlock block = rvvgemm::row_block(plan, 0);
  const std::size_t rows = block.short_rows + (block.tall_tiles != 0 ? 1 : 0);
  const std::int64_t unit = tile_unit(plan);
  const bool fast = plan.runs_variant(plan.target.chip.class_of_worker(0));
  const Probe once = tile_probe(plan, rows, unit, fast);
  const Probe twice = tile_probe(plan, rows, 2 * unit, fast);
  const double each = 1 / static_cast<double>(unit);
  const CoreCost step = core_.cost({{once, -each}, {twice, each}});
  Explanation found;
  found.rows = rows;
  found.columns = plan.strip_n;
  found.cycles_a_k_step = step.cycles;
  found.board_cycles_a_k_step = step.board_cycles(constants_.issue);
  found.late_loads_a_k_step = step.issue.late_loads;
  found.cycles_a_call = core_.cost({{once, 2}, {twice, -1}}).cycles;
  for (const auto& [mnemonic, count] : step.mix) {
    if (count != 0) {
      found.mix_a_k_step[mnemonic] = count;
      found.spills_a_k_step += is_spill(mnemonic, plan.kernel->reads_slabs()) ? count : 0;
    }
  }
  for (const auto& [name, part] : model.by_routine()) {
    found.cycles_by_routine[name] = whole(part.cycles);
  }
  found.cycles_by_cause = {{"compute", whole(cost.compute)},
                           {"loads", whole(std::max(0.0, cost.loads))},
                           {"l1_refills", whole(cost.stalls.refill_cycles)},
                           {"l2_waits", whole(cost.stalls.l2_wait_cycles)},
                           {"dram_waits", whole(cost.stalls.dram_wait_cycles)},
                           {"store_waits", whole(cost.stalls.store_wait_cycles)},
                           {"threads", whole(cost.threads)}};
  for (std::size_t routine = 0; routine < kParts; ++routine) {
    found.stalls_by_routine[kRoutineNames[routine]] =
        whole(cost.by_routine[routine].stall_cycles());
  }
  const Tally all = sum_of(cost.by_routine);
  for (const auto& [name, level] : {std::pair("l1", all.l1), std::pair("l2", all.l2)}) {
    found.traffic[name] = {whole(level.accesses), whole(level.misses), whole(level.prefetched),
                           whole(level.written)};
  }
  return found;
}

// Cores that share an L2 fall in and out of step by the luck of its evictions, so several workers
// are also replayed with other seeds.
void ModelSource::add_variations(const Problem& problem, const CallModel& model,
                                 const CallCost& cost, const std::function<bool()>& stop,
                                 Modelled& modelled) const {
  constexpr std::uint32_t kFurtherSeeds = 4;
  constexpr double kDigits = 1e4;
  std::vector<Constants> all{constants_};
  std::ranges::transform(variations_, std::back_inserter(all), &Variation::constants);
  for (std::uint32_t further = 1; model.workers() > 1 && further <= kFurtherSeeds; ++further) {
    all.emplace_back(constants_).chip.eviction_seed += further;
  }
  const std::vector<CallCost> costs = model.costs(all, cost, stop);
  modelled.cut_short = costs.empty();
  if (modelled.cut_short) {
    return;
  }
  for (const CallCost& varied : std::span(costs).subspan(1, variations_.size())) {
    modelled.varied_ns.push_back(std::round(ns_of(varied.total())));
  }
  const auto [low, high] = range_around(std::round(ns_of(cost.total())), errors_,
                                        dtype_name(problem.dtype), variations_, modelled.varied_ns);
  modelled.range_ns = {whole(low), whole(high)};
  std::vector<double> factors{1};
  for (const CallCost& other : std::span(costs).subspan(1 + variations_.size())) {
    factors.push_back(std::round(kDigits * other.total() / cost.total()) / kDigits);
  }
  if (factors.size() > 1) {
    modelled.scatter = {std::ranges::min(factors), std::ranges::max(factors)};
  }
}

Measurement ModelSource::predict(const Problem& problem, const Config& config,
                                 const std::function<bool()>& stop) {
  constexpr double kTooQuickToStop = 0.03;  // seconds a replay
  const rvvgemm::Plan plan = plan_of(machine_.target, problem, config);
  const CallModel model = model_of(problem, config);
  const auto& [cost, replay_seconds] = nominal(problem, config);
  const double ns = std::round(ns_of(cost.total()));
  CoreCost code;
  for (const auto& [name, part] : model.by_routine()) {
    code.add(part, 1);
  }
  Modelled modelled{.compute_ns = whole(ns_of(cost.compute)),
                    .memory_ns = whole(ns_of(cost.memory())),
                    .threads_ns = whole(ns_of(cost.threads)),
                    .compute_cycles = whole(cost.compute),
                    .memory_cycles = whole(cost.memory()),
                    .instructions = whole(code.instructions()),
                    .vector_instructions = whole(code.instructions("v"))};
  add_variations(problem, model, cost, replay_seconds < kTooQuickToStop ? Effort().stop : stop,
                 modelled);
  if (explain_) {
    modelled.explanation = explain(plan, model, cost);
  }
  return {config,
          rvvgemm::kernel_name(plan).data(),
          {ns},
          problem.n,
          no_counts("a model has no hardware counters; run on a board"),
          std::nullopt,
          modelled};
}

std::vector<Measurement> ModelSource::measure(const Problem& problem,
                                              std::span<const Config> configs,
                                              const Effort& effort) {
  std::vector<Measurement> measurements;
  for (const Config& config : configs) {
    Measurement& known = predictions_[{problem, config}];
    if (!known.modelled || known.modelled->cut_short) {
      known = predict(problem, config, effort.stop);
    }
    measurements.push_back(known);
  }
  return measurements;
}

Verdict ModelSource::verify(const Problem& problem, const Config& config) {
  const Problem reduced = reduced_problem(problem, config, kVerifiedMacs);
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
      ns_of(core_.cost(packing_terms(problem, config)).board_cycles(constants_.issue) +
            2 * problem.weight_bytes() / (dram_rate(1) * constants_.chip.sustained_dram_share)));
}

}  // namespace rvvtune
