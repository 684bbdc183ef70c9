#include "measure/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>

namespace rvvtune {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Replaces activations with what their int8 form stands for. The steps are FP32, as specified.
void quantize(std::span<double> values) {
  float largest = 0;
  for (const double value : values) {
    largest = std::max(largest, std::abs(static_cast<float>(value)));
  }
  const float scale = largest / rvvgemm::kLargestLevel;
  const float inverse = 1 / std::max(scale, std::numeric_limits<float>::min());
  for (double& value : values) {
    value = std::nearbyint(static_cast<float>(value) * inverse) * static_cast<double>(scale);
  }
}

}  // namespace

Activations activations_of(const Problem& problem, const WeightOperands& weight,
                           const CallOperands& inputs) {
  const auto k = static_cast<std::size_t>(problem.k);
  std::vector<double> x(static_cast<std::size_t>(problem.m) * k);
  for (std::size_t row = 0; row * k < x.size(); ++row) {
    const double scale = inputs.x_scales.empty() ? 1 : inputs.x_scales[row];
    for (std::size_t i = 0; i < k; ++i) {
      const auto from =
          weight.permutation.empty() ? i : static_cast<std::size_t>(weight.permutation[i]);
      x[row * k + i] =
          scale * rvvgemm::element_value(inputs.x.data(), problem.x_type, row * k + from);
    }
  }
  Activations both{x, x};
  const rvvgemm::WeightFormat& format = problem.format();
  const auto group_k = static_cast<std::size_t>(format.group_k(problem.shape()));
  const std::size_t run = group_k != 0 ? group_k : k;
  for (std::size_t row = 0; format.quantizes_x && inputs.x_scales.empty() && row * k < x.size();
       ++row) {
    for (std::size_t begin = 0; begin < k; begin += run) {
      quantize(std::span(both.multiplied).subspan(row * k + begin, std::min(run, k - begin)));
    }
  }
  return both;
}

double unit_in_last_place(double value, rvvgemm_type type) {
  const bool half = type == RVVGEMM_TYPE_FP16;
  const int fraction_bits = type == RVVGEMM_TYPE_FP32 ? 23 : (half ? 10 : 7);
  return std::ldexp(1.0, std::max(std::ilogb(value), half ? -14 : -126) - fraction_bits);
}

Reference::Reference(const Problem& problem, const WeightOperands& weight,
                     const CallOperands& inputs)
    : problem_(problem),
      exact_(static_cast<std::size_t>(problem.m * problem.n)),
      magnitude_(exact_.size()) {
  const auto m = static_cast<std::size_t>(problem.m);
  const auto k = static_cast<std::size_t>(problem.k);
  const rvvgemm::WeightFormat& format = problem.format();
  const bool quantizes = format.quantizes_x && inputs.x_scales.empty();
  const auto [given, x] = activations_of(problem, weight, inputs);

  // The loss is a statistic, so a few channels give it.
  constexpr std::size_t kLossChannels = 16;
  double change_squares = 0;
  double result_squares = 0;
  const rvvgemm_shape shape = problem.shape();
  const rvvgemm::Source source = weight.source();
  std::vector<double> w(k);
  for (std::size_t n = 0; n < static_cast<std::size_t>(problem.n); ++n) {
    for (std::size_t i = 0; i < k; ++i) {
      w[i] = format.decode(shape, source, n, i);
    }
    const double bias = inputs.bias.empty() ? 0 : inputs.bias[n];
    for (std::size_t row = 0; row < m; ++row) {
      double sum = bias;
      double magnitude = std::abs(bias);
      for (std::size_t i = 0; i < k; ++i) {
        const double product = x[row * k + i] * w[i];
        sum += product;
        magnitude += std::abs(product);
      }
      exact_[n * m + row] = sum;
      magnitude_[n * m + row] = magnitude;
      if (quantizes && n < kLossChannels) {
        const double truth = std::inner_product(w.begin(), w.end(), &given[row * k], bias);
        change_squares += (sum - truth) * (sum - truth);
        result_squares += truth * truth;
      }
    }
  }
  if (quantizes) {
    quantization_loss_ = result_squares == 0 ? 0 : std::sqrt(change_squares / result_squares);
  }
}

Comparison Reference::compare(const void* y, std::int64_t y_stride, Inputs inputs) const {
  const auto m = static_cast<std::size_t>(problem_.m);
  const auto k = static_cast<double>(problem_.k);
  const double growth =
      (inputs == Inputs::any ? k + 8 : std::min(k + 8, 4 * std::sqrt(k))) * 0x1p-24;
  const double underflow = k * 0x1p-126;
  Comparison comparison;
  for (std::size_t i = 0; i < exact_.size(); ++i) {
    const std::size_t row = i % m;
    const std::size_t n = i / m;
    const double got =
        rvvgemm::element_value(y, problem_.y_type(), row * static_cast<std::size_t>(y_stride) + n);
    const double error = std::isnan(got) ? kInfinity : std::abs(got - exact_[i]);
    const double tolerance =
        unit_in_last_place(exact_[i], problem_.y_type()) + growth * magnitude_[i] + underflow;
    comparison.max_error = std::max(comparison.max_error, error);
    comparison.max_error_in_tolerances =
        std::max(comparison.max_error_in_tolerances, error / tolerance);
    if (error > tolerance && comparison.first_failure.empty()) {
      comparison.first_failure =
          fmt::format("Y[{},{}] is {:.9g}, and should be {:.9g} within {:.3g}", row, n, got,
                      exact_[i], tolerance);
    }
  }
  return comparison;
}

}  // namespace rvvtune
