#include "simulate/model_source.h"

#include <cmath>

#include "driver/walk.h"
#include "result/result.h"
#include "simulate/subprocess.h"

namespace rvvtune {
namespace {

// About half a second of QEMU, with the reference.
constexpr double kVerifiedMacs = 2e6;

// Whole-register stores, loads and moves: what a compiler adds when it runs out of registers.
bool is_spill(const std::string& mnemonic) {
  const bool moves = mnemonic.starts_with("vmv") && mnemonic.ends_with("r.v");
  return moves || (mnemonic.size() > 3 && mnemonic[0] == 'v' && std::isdigit(mnemonic[2]) != 0 &&
                   mnemonic[3] == 'r');
}

std::int64_t whole(double value) { return std::llround(value); }

}  // namespace

ModelSource::ModelSource(const Board& board, Tools tools, const std::filesystem::path& cache_folder,
                         bool explain)
    : machine_(machine_of(board)),
      core_(std::move(tools), cache_folder),
      memory_(board),
      explain_(explain) {}

Json ModelSource::provenance() const {
  return {{"modelled_code", core_.code_hash()}, {"llvm_mca", core_.tools().llvm_version}};
}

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

ModelSource::Prediction ModelSource::predict(const Problem& problem, const Config& config) {
  const rvvgemm::Plan plan = plan_of(machine_.target, problem, config);
  std::vector<Census> censuses;
  std::vector<const Terms*> all;
  censuses.reserve(plan.workers());
  for (std::size_t worker = 0; worker < plan.workers(); ++worker) {
    const Census& census = censuses.emplace_back(take_census(problem, plan, worker));
    all.insert(all.end(),
               {&census.prepare, &census.unpack, &census.tiles, &census.finish, &census.driver});
  }
  core_.learn(all);

  Prediction prediction;
  std::vector<WorkerLoad> loads;
  for (const Census& census : censuses) {
    const auto cycles = [&](const char* part, const Terms& terms) {
      const CoreCost cost = core_.cost(terms);
      prediction.parts[part].add(cost, 1);
      return cost.cycles;
    };
    const double unpack = cycles("unpack", census.unpack);
    const double tiles = cycles("tiles", census.tiles);
    loads.push_back(
        {cycles("prepare", census.prepare),
         unpack + tiles + cycles("finish", census.finish) + cycles("driver", census.driver),
         plan.staged() ? unpack : tiles * census.traffic.first_tile_share, census.traffic});
  }
  prediction.cycles =
      memory_.call_cycles(problem, plan, static_cast<Placement>(config.placement), loads);
  return prediction;
}

double ModelSource::estimate_ns(const Problem& problem) {
  return sample(problem, std::array{named_config("default", machine_.target, problem)})[0];
}

std::vector<double> ModelSource::sample(const Problem& problem, std::span<const Config> configs) {
  std::vector<double> times;
  times.reserve(configs.size());
  for (const Config& config : configs) {
    times.push_back(std::round(ns_of(predict(problem, config).cycles.total())));
  }
  return times;
}

// The difference between two lengths of the tile is its loop, and the rest is its way in and out.
Explanation ModelSource::explain_tile(const rvvgemm::Plan& plan) {
  const rvvgemm::RowBlock block(plan, 0);
  const std::size_t rows = block.short_rows + (block.tall_tiles != 0 ? 1 : 0);
  const std::int64_t unit = tile_unit(plan);
  const Probe once = tile_probe(plan, rows, unit);
  const Probe twice = tile_probe(plan, rows, 2 * unit);
  const double each = 1 / static_cast<double>(unit);
  const CoreCost step = core_.cost({{once, -each}, {twice, each}});
  const CoreCost ends = core_.cost({{once, 2}, {twice, -1}});
  Explanation tile{{}, rows, plan.strip_n, step.cycles, ends.cycles, 0, {}};
  for (const auto& [mnemonic, count] : step.mix) {
    if (count != 0) {
      tile.mix_a_k_step[mnemonic] = count;
      tile.spills_a_k_step += is_spill(mnemonic) ? count : 0;
    }
  }
  return tile;
}

std::vector<Measurement> ModelSource::measure(const Problem& problem,
                                              std::span<const Config> configs,
                                              const Effort& /*effort*/) {
  std::vector<Measurement> measurements;
  for (const Config& config : configs) {
    const rvvgemm::Plan plan = plan_of(machine_.target, problem, config);
    const auto [cycles, parts] = predict(problem, config);
    CoreCost all;
    Explanation explanation = explain_ && measurements.empty() ? explain_tile(plan) : Explanation();
    for (const auto& [name, cost] : parts) {
      all.add(cost, 1);
      explanation.cycles_by_routine[name] = whole(cost.cycles);
    }
    const Modelled modelled{whole(ns_of(cycles.compute)),
                            whole(ns_of(cycles.memory)),
                            whole(ns_of(cycles.threads)),
                            whole(cycles.compute),
                            whole(cycles.memory),
                            whole(all.instructions()),
                            whole(all.instructions("v")),
                            explanation.rows != 0 ? std::optional(explanation) : std::nullopt};
    measurements.push_back({config,
                            rvvgemm::kernel_name(plan).data(),
                            {std::round(ns_of(cycles.total()))},
                            problem.n,
                            no_counts("a model has no hardware counters; run on a board"),
                            std::nullopt,
                            modelled});
  }
  return measurements;
}

Verdict ModelSource::verify(const Problem& problem, const Config& config) {
  const Problem reduced = reduced_problem(problem, config, kVerifiedMacs);
  if (const auto known = verdicts_.find({reduced, config}); known != verdicts_.end()) {
    return known->second;
  }
  std::vector<std::string> arguments{
      "-E",       "OMP_WAIT_POLICY=passive", core_.tools().program, "verify", "--json",
      "--config", describe(config)};
  const Json fields = problem_json(reduced);
  for (const char* name : {"m", "n", "k", "dtype", "activations"}) {
    const Json& value = fields.at(name);
    arguments.push_back(
        fmt::format("--{}={}", name, value.is_string() ? value.get<std::string>() : value.dump()));
  }
  for (const auto& [wanted, flag] :
       {std::pair(reduced.bias, std::string("--bias")),
        std::pair(reduced.act_order, std::string("--act-order")),
        std::pair(reduced.group_size != 0, fmt::format("--group-size={}", reduced.group_size))}) {
    if (wanted) {
      arguments.push_back(flag);
    }
  }
  const Finished finished = run_process(core_.tools().guest(arguments));
  // A kernel that crashes ends it with a signal. Without one, no answer is the tool's own failure.
  constexpr int kSignalled = 128;
  if (finished.out.empty() && finished.status <= kSignalled) {
    throw std::runtime_error(fmt::format("verifying under QEMU ended with status {}: {}",
                                         finished.status, finished.err));
  }
  Verdict verdict{
      reduced,
      {HUGE_VAL, HUGE_VAL, fmt::format("under QEMU it ended with status {}", finished.status)},
      std::nullopt};
  if (!finished.out.empty()) {
    const Json answer = parse_json(finished.out, core_.tools().program);
    verdict = read_as<Check>(Field(answer, core_.tools().program)["results"].items().at(0)).verdict;
  }
  return verdicts_.emplace(std::pair(reduced, config), verdict).first->second;
}

std::optional<Roofs> ModelSource::roofs(std::span<const rvvgemm_dtype> dtypes,
                                        std::span<const int> threads, double /*seconds*/) {
  const double cycles_per_ns = memory_.constant("cycles_per_ns");
  Roofs roofs;
  for (const int count : threads) {
    roofs.bytes_per_ns[count] =
        cycles_per_ns *
        memory_.dram_bytes_per_cycle(static_cast<std::size_t>(count), Placement::spread);
    for (const rvvgemm_dtype dtype : dtypes) {
      const bool narrow = std::ranges::any_of(
          kernels_for(machine_.target, dtype, rvvgemm::format_of(dtype).usual_x_type),
          [](const rvvgemm::Kernel* kernel) { return kernel->loop.sums == rvvgemm::Sums::i16; });
      roofs.macs_per_ns[dtype_name(dtype)][count] =
          cycles_per_ns * std::min(count, machine_.cores) *
          memory_.constant(narrow ? "int16_macs_per_cycle" : "macs_per_cycle");
    }
  }
  return roofs;
}

// One core reads the weight and writes it again.
double ModelSource::pack_ns(const Problem& problem, const Config& config) {
  return std::round(
      ns_of(core_.cost(packing_terms(problem, config)).cycles +
            2 * problem.weight_bytes() / memory_.dram_bytes_per_cycle(1, Placement::compact)));
}

}  // namespace rvvtune
