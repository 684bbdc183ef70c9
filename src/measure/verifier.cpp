#include "measure/verifier.h"

#include <algorithm>

#include "workload/products.h"

namespace rvvtune {
namespace {

constexpr std::uint64_t kOperandSeed = 20;

// `size` less whole units, down to at most `wanted` or to `least` whole units and the remainder.
std::int64_t shrink(std::int64_t size, std::int64_t unit, double wanted, std::int64_t least) {
  const auto units = static_cast<std::int64_t>(
      (std::min(wanted, static_cast<double>(size)) - static_cast<double>(size % unit)) /
      static_cast<double>(unit));
  return std::min(size, std::max(units, least) * unit + size % unit);
}

}  // namespace

Problem reduced_problem(const Problem& problem, const Config& config, double most_macs) {
  Problem reduced = problem;
  if (!problem.routing.is_dense() && problem.macs() > most_macs) {
    constexpr std::int32_t kFewExperts = 2;
    reduced.routing = {kFewExperts, 1};
    reduced.m = kFewExperts * problem.product_m();
  }
  const auto room_for = [&](std::int64_t size) {
    return most_macs / reduced.macs() * static_cast<double>(size);
  };
  // One size for all the usual layouts where there is room, so that they share a reference.
  constexpr std::int64_t kUsualUnit = 512;
  const std::int64_t pair = std::int64_t{2} * config.block_n;
  const bool usual = kUsualUnit % pair == 0 && room_for(reduced.n) >= 2 * kUsualUnit;
  reduced.n = shrink(reduced.n, usual ? kUsualUnit : pair, room_for(reduced.n), 1);
  reduced.m = shrink(reduced.m, config.mb, room_for(reduced.m), 2);
  reduced.k = shrink(reduced.k, config.kb, room_for(reduced.k), 2);
  return reduced;
}

double verification_bytes(const Problem& problem) {
  const auto rows = static_cast<double>(problem.x_rows());
  const double operands = problem.operand_bytes() - problem.weight_bytes() + problem.matrix_bytes();
  return 2 * operands + rows * static_cast<double>(problem.n) * 16 +
         (rows + 1) * static_cast<double>(problem.k) * 20;
}

VerificationCase::VerificationCase(const Problem& checked, WeightOperands unpacked)
    : problem(checked),
      weight(std::move(unpacked)),
      inputs(random_inputs(checked, kOperandSeed)),
      reference(checked.one_product().with_m(checked.x_rows()), weight, inputs) {}

const VerificationCase& Verifier::case_for(const Problem& problem) {
  const auto known = std::ranges::find(recent_, problem, &VerificationCase::problem);
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return recent_.front();
  }
  double bytes = verification_bytes(problem);
  recent_.erase(std::ranges::find_if(recent_,
                                     [&bytes](const VerificationCase& kept) {
                                       return (bytes += verification_bytes(kept.problem)) >
                                              kKeptBytes;
                                     }),
                recent_.end());
  return recent_.emplace_front(problem, random_weight(problem, kOperandSeed));
}

Verdict Verifier::verify(const Problem& problem, const Config& config) {
  auto known = verdicts_.find({problem, config});
  if (known == verdicts_.end()) {
    double macs = std::min(most_macs_, problem.macs());
    while (macs > 1 && verification_bytes(reduced_problem(problem, config, macs)) > most_bytes_) {
      macs /= 2;
    }
    const VerificationCase& given =
        case_for(reduced_problem(problem, config, macs < problem.macs() ? macs : most_macs_));
    known = verdicts_.emplace(std::pair(problem, config), given.verify(config, linear_)).first;
  }
  return known->second;
}

Verdict VerificationCase::verify(const Config& config, const LinearFunction& linear,
                                 const std::string& origin) const {
  const rvvgemm_shape shape = problem.shape();
  const rvvgemm_layout layout = config.layout();
  const rvvgemm_schedule schedule = config.schedule();

  // All ones is a NaN in every float type, so whatever is read or left unwritten shows.
  constexpr std::byte kNan{0xff};
  std::size_t bytes = 0;
  expect_ok(rvvgemm_packed_size(&shape, &layout, &bytes));
  std::vector<std::byte> packed(bytes, kNan);
  rvvgemm_weight ready{};
  const rvvgemm_status status = weight.pack(shape, layout, packed, ready);
  if (status != RVVGEMM_OK && !origin.empty()) {
    throw InputError("{}: {}", origin, rvvgemm_status_string(status));
  }
  expect_ok(status);

  std::vector<std::byte> y(output_bytes(problem), kNan);
  rvvgemm_call call = inputs.call(problem, y.data());
  call.schedule = &schedule;
  const ProductList products(problem, call.bias, [&] { return ready; });
  expect_ok(products.size_workspace(call));
  std::vector<std::byte> workspace(call.workspace_bytes, kNan);
  call.workspace = workspace.data();
  expect_ok(problem.routing.is_dense() ? linear(&ready, &call) : products.multiply(call));

  // Where a token's experts share its row of X, each of their rows of Y is the reference's.
  const std::int64_t sharers = problem.y_rows() / problem.x_rows();
  const std::size_t row_bytes = y.size() / static_cast<std::size_t>(problem.y_rows());
  Comparison worst;
  for (std::size_t first = 0; std::cmp_less(first, sharers); ++first) {
    const Comparison own = reference.compare(&y[first * row_bytes], sharers * problem.n);
    worst = own.max_error_in_tolerances >= worst.max_error_in_tolerances ? own : worst;
  }
  return {problem, worst, reference.quantization_loss()};
}

void expect_ok(rvvgemm_status status) {
  if (status != RVVGEMM_OK) {
    throw std::runtime_error(std::string("librvvgemm: ") + rvvgemm_status_string(status));
  }
}

}  // namespace rvvtune
