#include "measure/quantization_error.h"

#include <cmath>
#include <numeric>

#include "measure/reference.h"

namespace rvvtune {

void ErrorSums::add(const WeightPiece& piece) {
  constexpr std::int64_t kRows = 4;
  const Problem problem = piece.problem.with_m(kRows);
  const auto [given, multiplied] =
      activations_of(problem, piece.weight, random_inputs(problem, ++pieces_));
  const rvvgemm_shape shape = problem.shape();
  const rvvgemm::Source source = piece.weight.source();
  const auto decode = problem.format().decode;
  const auto k = static_cast<std::size_t>(problem.k);
  std::vector<double> w(k);
  for (std::size_t n = 0; n * k < piece.originals.size(); ++n) {
    const std::span<const float> original = std::span(piece.originals).subspan(n * k, k);
    for (std::size_t i = 0; i < k; ++i) {
      w[i] = decode(shape, source, n, i);
      weight_change_ += (w[i] - original[i]) * (w[i] - original[i]);
      weights_ += double{original[i]} * original[i];
    }
    for (std::size_t row = 0; row < kRows; ++row) {
      const double truth =
          std::inner_product(original.begin(), original.end(), &given[row * k], 0.0);
      const double change = std::inner_product(w.begin(), w.end(), &multiplied[row * k], -truth);
      result_change_ += change * change;
      results_ += truth * truth;
    }
  }
}

std::optional<QuantizationError> ErrorSums::error() const {
  if (weights_ == 0 || results_ == 0) {
    return std::nullopt;
  }
  return QuantizationError{std::sqrt(weight_change_ / weights_),
                           std::sqrt(result_change_ / results_)};
}

}  // namespace rvvtune
