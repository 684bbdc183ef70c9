// Verification must be able to fail.
#include "measure/verifier.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "driver/weight.h"
#include "result/result.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

const Problem kHalves{
    .m = 3, .n = 20, .k = 512, .dtype = RVVGEMM_FP16, .x_type = RVVGEMM_TYPE_FP16, .bias = true};

Verdict verdict_on(const LinearFunction& kernel, const Problem& problem = kHalves) {
  return Verifier(1e9, kernel)
      .verify(problem, named_config("default", rvvgemm::this_target(), problem, 1));
}

TEST(Verification, TheRealKernelPasses) { EXPECT_TRUE(verdict_on(rvvgemm_linear).passed()); }

TEST(Verification, AKernelThatWritesNothingOrOneNanFails) {
  EXPECT_FALSE(
      verdict_on([](const rvvgemm_weight*, const rvvgemm_call*) { return RVVGEMM_OK; }).passed());
  const Verdict verdict = verdict_on([](const rvvgemm_weight* weight, const rvvgemm_call* call) {
    const rvvgemm_status status = rvvgemm_linear(weight, call);
    static_cast<std::uint16_t*>(call->y)[59] = 0x7e00;
    return status;
  });
  EXPECT_TRUE(has(verdict.comparison.first_failure, "Y[2,19] is nan"));
  const Json written = json_of(Check{"layer", verdict.checked, {}, "kernel", verdict});
  EXPECT_FALSE(read_as<Check>(Field(written, "")).verdict.passed());
}

TEST(Verification, AKernelThatSkipsTheEndOfKFails) {
  Problem one_panel = kHalves.with_n(8);
  one_panel.k = 8960;
  EXPECT_FALSE(verdict_on(
                   [](const rvvgemm_weight* weight, const rvvgemm_call* call) {
                     rvvgemm_call shorter = *call;
                     rvvgemm_shape shape = weight->shape;
                     shorter.k = shape.k -= 8;
                     const rvvgemm_weight cut =
                         rvvgemm::make_weight(shape, weight->layout, weight->data);
                     return rvvgemm_linear(&cut, &shorter);
                   },
                   one_panel)
                   .passed());
}

TEST(Verification, SumsInFp16Fail) {
  const WeightOperands weight = random_weight(kHalves, 1);
  const CallOperands inputs = random_inputs(kHalves, 1);
  const auto result_with = [&](rvvgemm_type sums) {
    const auto rounded = [](double value, rvvgemm_type type) {
      return std::nearbyint(value / unit_in_last_place(value, type)) *
             unit_in_last_place(value, type);
    };
    std::vector<std::uint16_t> y(60);
    for (std::size_t i = 0; i < y.size(); ++i) {
      double sum = inputs.bias[i % 20];
      for (std::size_t k = 0; k < 512; ++k) {
        sum = rounded(
            sum +
                rvvgemm::element_value(inputs.x.data(), RVVGEMM_TYPE_FP16, i / 20 * 512 + k) *
                    rvvgemm::element_value(weight.data.data(), RVVGEMM_TYPE_FP16, i % 20 * 512 + k),
            sums);
      }
      const auto bits = std::bit_cast<std::uint32_t>(
          static_cast<float>(rounded(sum, RVVGEMM_TYPE_FP16)) * 0x1p-112F);
      y[i] = static_cast<std::uint16_t>((bits >> 16 & 0x8000U) | (bits >> 13 & 0x7fffU));
    }
    return Reference(kHalves, weight, inputs).compare(y.data(), 20).max_error_in_tolerances;
  };
  EXPECT_LT(result_with(RVVGEMM_TYPE_FP32), 1);
  EXPECT_GT(result_with(RVVGEMM_TYPE_FP16), 5);
}

TEST(Verification, QuantisingLossIsReportedAndNotJudged) {
  const Verdict verdict =
      verdict_on(rvvgemm_linear,
                 {.m = 4, .n = 32, .k = 256, .dtype = RVVGEMM_W8A8, .x_type = RVVGEMM_TYPE_FP32});
  EXPECT_TRUE(verdict.passed());
  EXPECT_LT(verdict.comparison.max_error, 1e-3);
  EXPECT_NEAR(verdict.quantization_loss.value_or(0), 0.005, 0.002);
  EXPECT_FALSE(verdict_on(rvvgemm_linear).quantization_loss);
}

TEST(Verification, AReducedProblemKeepsItsRemainders) {
  const Problem large{.m = 203, .n = 50257, .k = 8967};
  Config config =
      named_config("default", {{rvvgemm::Feature::rvv, rvvgemm::Feature::zvfh}, 256, 8}, large);
  config.mb = 64;
  const Problem reduced = reduced_problem(large, config, 1e6);
  EXPECT_EQ(std::tuple(reduced.m, reduced.n, reduced.k),
            std::tuple(2 * 64 + 11, 64 + 17, 2 * 64 + 7));
  EXPECT_EQ(reduced_problem(large, config, 1e12), large);
}

}  // namespace
}  // namespace rvvtune::test
