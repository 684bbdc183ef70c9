// Tries whether kernels and counters work on this machine, and what quantising a checkpoint loses.
#include "machine/memory.h"
#include "measure/edge_cases.h"
#include "output/console.h"
#include "run/runs.h"

namespace rvvtune {
namespace {

using Source = RealWeights::Source;

// Two tiles and a remainder. More rows of seeded activations would say no more of the weights.
constexpr std::int64_t kMostRows = 17;

// Reading, quantising and decoding a weight take about as long as this many products.
constexpr double kMacsAWeight = 16;

// `checks` differ only in their M and their config.
void check_layer(const RealWeights& weights, const Layer& layer, double share,
                 std::span<Check> checks) {
  ErrorSums sums;
  double checked_weights = 0;
  weights.for_each_piece(layer, checks.front().problem, share, [&](const WeightPiece& piece) {
    std::map<std::int64_t, VerificationCase> cases;  // by M
    for (Check& check : checks) {
      const Problem problem = piece.problem.with_m(std::min(check.problem.product_m(), kMostRows));
      const VerificationCase& given =
          cases.try_emplace(problem.m, problem, piece.weight).first->second;
      Verdict verdict = given.verify(check.config, rvvgemm_linear, piece.tensor);
      if (!verdict.passed()) {
        verdict.comparison.first_failure += ", in " + piece.tensor;
      }
      if (checked_weights == 0 || verdict.comparison.max_error_in_tolerances >
                                      check.verdict.comparison.max_error_in_tolerances) {
        check.verdict = verdict;
      }
    }
    sums.add(piece);
    checked_weights += static_cast<double>(piece.problem.n * piece.problem.k);
  });
  for (Check& check : checks) {
    check.real = {
        std::min(1.0, checked_weights / static_cast<double>(layer.n * layer.k * layer.copies)),
        sums.error()};
  }
}

// Fills in each check's kernel, and on seeded weights the verdict of those that are not `real`.
void check_seeded(const Machine& machine, Team& team, double most_macs,
                  std::vector<Check>& checks) {
  for (const Check& check : checks) {
    if (check.layer != "edges" && !check.real) {
      const Problem reduced = reduced_problem(check.problem, check.config, most_macs);
      require_memory(std::max({check.problem.one_product().operand_bytes(),
                               verification_bytes(reduced), Verifier::kKeptBytes}),
                     describe(check.problem));
    }
  }
  Verifier verifier(most_macs);
  for (Check& check : checks) {
    check.kernel = kernel_of(machine.target, check.problem, check.config);
    if (!check.real) {
      print_progress(
          "verifying " + describe(check.problem),
          static_cast<double>(&check - checks.data()) / static_cast<double>(checks.size()));
      team.get_ready(static_cast<Placement>(check.config.placement), 1);
      check.verdict = verifier.verify(check.problem, check.config);
    }
  }
}

}  // namespace

void run_checks(const Machine& machine, const Model* model, const Model* reference,
                std::vector<Check>& checks) {
  // Whole on silicon, up to minutes of work. QEMU would take hours over a model.
  const double most_macs = reference_macs(machine, machine.emulated ? 3 : 60);
  const int threads =
      std::ranges::max(mapped(checks, [](const Check& one) { return one.config.threads; }));
  // Only a pinned worker runs a variant.
  Team team(machine.topology, std::min(machine.target.threads, threads));
  if (model == nullptr || !model->has_weights) {
    check_seeded(machine, team, most_macs, checks);
    return;
  }
  const RealWeights weights(*model, reference);
  const auto layer_of = [&](const Check& check) -> const Layer& {
    return *std::ranges::find(model->layers, check.layer, &Layer::name);
  };
  std::vector<std::span<Check>> real;
  double macs = 0;
  for (Check& check : checks) {
    const Layer& layer = layer_of(check);
    const Source source = weights.source_of(layer, check.problem);
    if (source == Source::no_quantizer) {
      throw InputError(
          "there is no quantiser for {0}; quantise the model with another tool, and give its file "
          "as --model and the floats as --reference",
          dtype_name(check.problem.dtype));
    }
    if (source == Source::none) {
      continue;
    }
    if (!real.empty() && real.back().back().layer == check.layer &&
        real.back().back().problem.same_weight(check.problem)) {
      real.back() = {real.back().data(), real.back().size() + 1};
    } else {
      real.emplace_back(&check, 1);
      macs +=
          static_cast<double>(layer.n * layer.k * layer.copies) * (kMostRows + 2 * kMacsAWeight);
    }
    check.real.emplace();
  }
  check_seeded(machine, team, most_macs, checks);

  const double share = std::min(1.0, most_macs / macs);
  team.get_ready(static_cast<Placement>(checks.front().config.placement), 1);
  for (const std::span<Check>& layer : real) {
    print_progress("verifying the weights of " + layer.front().layer,
                   static_cast<double>(&layer - real.data()) / static_cast<double>(real.size()));
    check_layer(weights, layer_of(layer.front()), share, layer);
  }
}

std::optional<double> quantization_error(const Machine& machine, const Model& model,
                                         const Model* reference, const Format& format) {
  constexpr double kSeconds = 2;
  if (!model.has_weights) {
    return std::nullopt;
  }
  const RealWeights weights(model, reference);
  const auto all = static_cast<double>(model.linear_parameters());
  const double share = std::min(1.0, reference_macs(machine, kSeconds) / (all * kMacsAWeight));
  double squares = 0;
  for (const Layer& layer : model.layers) {
    const Problem problem = problem_of(layer, format, 1, true);
    const Source source = weights.source_of(layer, problem);
    if (source == Source::own && !problem.format().quantizes_x) {
      continue;
    }
    if (source != Source::quantized && (source != Source::own || reference == nullptr)) {
      return std::nullopt;
    }
    ErrorSums sums;
    weights.for_each_piece(layer, problem, share,
                           [&](const WeightPiece& piece) { sums.add(piece); });
    squares += std::pow(sums.error().value_or(QuantizationError()).of_results, 2) *
               static_cast<double>(layer.n * layer.k * layer.copies);
  }
  return std::sqrt(squares / all);
}

std::vector<Check> edge_checks(const Target& target, const std::vector<Format>& formats,
                               int threads) {
  std::vector<Check> checks;
  for (const Format& format : formats) {
    problem_of({"edge", 1, rvvgemm::format_of(format.dtype).k_unit()}, format, 1,
               false);  // throws if the format is impossible
    for (Config config : every_kernel(target, format)) {
      config.threads = threads;
      for (const Problem& problem : edge_problems(config, format)) {
        checks.push_back({"edges", problem, config});
      }
    }
  }
  return checks;
}

std::vector<Check> run_kernel_checks(const Session& session, const Chosen& chosen,
                                     const ConfigChoice& choice) {
  constexpr double kVerifySeconds = 1;
  std::vector<Check> checks;
  UserKernel& kernel = *session.kernel();
  const std::vector<KernelPoint>& points = kernel.record().points;
  for (std::size_t point = 0; point < points.size(); ++point) {
    kernel.run(point, session.target().threads, kVerifySeconds, [&](CostSource& source) {
      for (const Job& job : chosen.jobs()) {
        const Config config = choice.on_user_tile(job.problem);
        checks.push_back({job.layer, job.problem, config,
                          fmt::format("{} {}", kernel_of(session.target(), job.problem, config),
                                      describe(points[point].macros)),
                          source.verify(job.problem, config)});
      }
      return std::nullopt;
    });
  }
  return checks;
}

std::vector<Count> try_counters(const Machine& machine) {
  constexpr std::size_t kCalls = 10;
  const Problem problem{.m = 8, .n = 64, .k = 256};
  const Config config = named_config("default", machine.target, problem, 1);
  Team team(machine.topology, 1);
  Counters counters(events_for(machine.board), team.thread_ids());
  Rig({problem, config.block_n, 0}, team).count_calls(problem, config, kCalls, counters);
  return counters.read();
}

}  // namespace rvvtune
