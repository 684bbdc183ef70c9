// Checks kernels on a checkpoint's own weights, and finds what quantising those loses.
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
      const Problem problem = piece.problem.with_m(std::min(check.problem.m, kMostRows));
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

}  // namespace

void run_real_checks(const Machine& machine, const Model& model, const Model* reference,
                     std::vector<Check>& checks) {
  const RealWeights weights(model, reference);
  const auto layer_of = [&](const Check& check) -> const Layer& {
    return *std::ranges::find(model.layers, check.layer, &Layer::name);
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
  run_checks(machine, checks);

  const double share = std::min(1.0, verification_macs(machine) / macs);
  const PinnedForChecks pinned(machine, checks);
  for (const std::span<Check>& layer : real) {
    print_progress("verifying the weights of " + layer.front().layer,
                   static_cast<double>(&layer - real.data()) / static_cast<double>(real.size()),
                   std::nullopt);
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

}  // namespace rvvtune
