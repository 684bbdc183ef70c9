// SGLang's operators at any VLEN, against the FP64 reference and the documented layouts.
#include <latch>
#include <thread>

#include "kernels/harness.h"
#include "measure/verifier.h"
#include "rvvgemm/sglang.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

namespace sgl = rvvgemm::sglang;
using sgl::DType;
using sgl::Tensor;

std::int64_t block() { return rvvgemm::this_target().vlen / 4; }

// Views of a problem's operands.
struct Views {
  Views(const Problem& problem, DType x_type, DType weight_type)
      : operands(problem),
        x(Tensor::view(operands.inputs.x.data(), x_type, {problem.m, problem.k})),
        weight(Tensor::view(operands.weight.data.data(), weight_type,
                            {problem.n, operands.weight.stride})),
        scales(Tensor::view(operands.weight.scales.data(), DType::fp32,
                            {problem.n, problem.groups()})),
        bias(Tensor::view(operands.inputs.bias.data(), DType::fp32, {problem.n})) {}

  [[nodiscard]] std::string failure_of(const Tensor& out) const {
    EXPECT_EQ(out.numel(), operands.problem.m * operands.problem.n);
    return operands.reference().compare(out.data(), operands.problem.n).first_failure;
  }

  Operands operands;
  Tensor x;
  Tensor weight;
  Tensor scales;
  Tensor bias;
};

Views bf16_views(std::int64_t m, std::int64_t n, std::int64_t k) {
  return {sized(Format{}, m, n, k, true), DType::bf16, DType::bf16};
}

template <class Action>
testing::AssertionResult throws(const Action& action, const std::string& part) {
  return refuses<std::invalid_argument>(action, part);
}

TEST(SglangOperators, WholeBlocksAreBlockedAndTheRestIsTransposed) {
  for (const std::int64_t n : {2 * block(), block() + 8, std::int64_t{3}}) {
    const Views views = bf16_views(9, n, 5);
    const Tensor packed = sgl::convert_weight_packed(views.weight);
    const bool blocked = n == 2 * block();
    ASSERT_EQ(packed.sizes(), (blocked ? Tensor::Sizes{2, 5 * block()} : Tensor::Sizes{5, n}));
    const std::int64_t at =
        blocked ? 5 * block() + 3 * block() + block() - 1 : 3 * n + n - 1;  // k = 3 of the last n
    EXPECT_EQ(rvvgemm::element_value(packed.data(), blocked ? RVVGEMM_TYPE_BF16 : RVVGEMM_TYPE_FP32,
                                     static_cast<std::size_t>(at)),
              rvvgemm::element_value(views.weight.data(), RVVGEMM_TYPE_BF16,
                                     static_cast<std::size_t>((n - 1) * 5 + 3)));
    EXPECT_EQ(views.failure_of(sgl::weight_packed_linear(views.x, packed, views.bias, true)), "");
    EXPECT_EQ(views.failure_of(sgl::weight_packed_linear(views.x, views.weight, views.bias, false)),
              "");
  }
}

TEST(SglangOperators, LeadingSizesAreKept) {
  const Views views = bf16_views(6, block(), 7);
  const Tensor out = sgl::weight_packed_linear(Tensor::view(views.x.data(), DType::bf16, {2, 3, 7}),
                                               views.weight, views.bias, false);
  EXPECT_EQ(out.sizes(), (Tensor::Sizes{2, 3, block()}));
  EXPECT_EQ(views.failure_of(out), "");

  const Tensor odd_rows =
      Tensor::view(views.x.data<std::uint16_t>() + 7, DType::bf16, {3, 7}, {14, 1});
  const Tensor some = sgl::weight_packed_linear(odd_rows, views.weight, views.bias, false);
  EXPECT_EQ(some.data<std::uint16_t>()[2 * block()], out.data<std::uint16_t>()[5 * block()]);
  EXPECT_EQ(sgl::weight_packed_linear(Tensor::empty(DType::bf16, {0, 7}), views.weight, {}, false)
                .numel(),
            0);
}

TEST(SglangOperators, ChecksNameTheArgument) {
  const Views views = bf16_views(4, block(), 8);
  const Tensor packed = sgl::convert_weight_packed(views.weight);
  const auto linear = [&](const Tensor& x, const sgl::OptionalTensor& bias = {}) {
    return [&, x, bias] { sgl::weight_packed_linear(x, packed, bias, true); };
  };
  EXPECT_TRUE(
      throws(linear(Tensor::empty(DType::fp16, {4, 8})), "packed mat2 must be fp16, not bf16"));
  EXPECT_TRUE(
      throws(linear(Tensor::empty(DType::int8, {4, 8})), "mat1 must be bf16 or fp16 or fp32"));
  EXPECT_TRUE(throws(linear(Tensor::empty(DType::bf16, {4, 9})), "packed mat2 must be [any, "));
  EXPECT_TRUE(throws(linear(Tensor::empty(DType::bf16, {8})), "mat1 must be [..., K]"));
  EXPECT_TRUE(
      throws(linear(Tensor::view(views.x.data(), DType::bf16, {2, 8}, {1, 2})), "unit stride"));
  EXPECT_TRUE(throws(linear(Tensor::view(views.x.data(), DType::bf16, {2, 2, 8}, {8, 16, 1})),
                     "evenly spaced"));
  EXPECT_TRUE(throws(linear(views.x, Tensor::empty(DType::fp32, {block() + 1})), "bias must be ["));
  EXPECT_TRUE(throws(linear(views.x, Tensor::empty(DType::bf16, {block()})), "bias must be fp32"));
  EXPECT_TRUE(throws([] { sgl::convert_weight_packed(Tensor::empty(DType::fp32, {block(), 4})); },
                     "not fp32"));
}

TEST(SglangOperators, BothInt8FormsAgree) {
  const Views views(sized({RVVGEMM_W8A8, RVVGEMM_TYPE_BF16, 0, false}, 3, block() + 5, 37, true),
                    DType::bf16, DType::int8);
  const Tensor packed = sgl::convert_weight_packed(views.weight);
  const auto* const last = packed.data<std::int8_t>() + packed.size(1);
  int sum = 0;
  for (std::int64_t k = 0; k < 37; ++k) {
    sum += views.weight.data<std::int8_t>()[(block() + 4) * 37 + k];
  }
  EXPECT_EQ(reinterpret_cast<const std::int32_t*>(last + 37 * block())[4], 128 * sum);

  const sgl::Quantized x = sgl::per_token_quant_int8_cpu(views.x);
  EXPECT_EQ(views.failure_of(sgl::int8_scaled_mm_cpu(x.values, packed, x.scales, views.scales,
                                                     views.bias, DType::bf16, true)),
            "");
  EXPECT_EQ(views.failure_of(sgl::int8_scaled_mm_with_quant(views.x, views.weight, views.scales,
                                                            views.bias, DType::bf16, false)),
            "");
  EXPECT_TRUE(throws(
      [&] { sgl::int8_scaled_mm_with_quant(views.x, packed, views.scales, {}, DType::fp32, true); },
      "out_dtype"));
  EXPECT_TRUE(throws(
      [&] {
        sgl::int8_scaled_mm_cpu(x.values, packed, views.scales, views.scales, {}, DType::fp32,
                                true);
      },
      "scales1"));
}

TEST(SglangOperators, KeepSglangsFloorOnScalesWhereTheLibraryHasNone) {
  Views views(sized({RVVGEMM_W8A8, RVVGEMM_TYPE_FP32, 0, false}, 1, block(), 32), DType::fp32,
              DType::int8);
  fill_x(views.operands, 1e-12F);
  const sgl::Quantized x = sgl::per_token_quant_int8_cpu(views.x);
  EXPECT_EQ(x.scales.data<float>()[0], 1e-7F / 127);
  EXPECT_EQ(x.values.data<std::uint8_t>()[0], 128);
  const Tensor y =
      sgl::int8_scaled_mm_with_quant(views.x, views.weight, views.scales, {}, DType::fp32, false);
  EXPECT_EQ(y.data<float>()[0], 0);

  std::array<std::uint8_t, 32> levels{};
  float scale = 0;
  expect_ok(
      rvvgemm_quantize_rows(1, 32, views.x.data(), RVVGEMM_TYPE_FP32, 32, levels.data(), &scale));
  EXPECT_EQ(scale, 1e-12F / 127);
  EXPECT_EQ(levels[0], 255);
}

TEST(SglangOperators, W4a8FindsNFromItsLaneCount) {
  for (const std::int64_t n : {block(), block() + 3}) {
    const Views views(sized({RVVGEMM_W4A8, RVVGEMM_TYPE_FP16, 32, true}, 2, n, 64, true),
                      DType::fp16, DType::uint8);
    const sgl::PackedW4a8 packed =
        sgl::convert_weight_w4a8_dynamic_packed(views.weight, views.scales, 32);
    std::vector<std::int64_t> order(views.operands.weight.permutation.begin(),
                                    views.operands.weight.permutation.end());
    const auto linear = [&] {
      return sgl::weight_w4a8_dynamic_linear(views.x, packed.weight, packed.scales, views.bias,
                                             Tensor::view(order.data(), DType::int64, {64}), 32,
                                             true);
    };
    EXPECT_EQ(views.failure_of(linear()), "");
    order[0] += std::int64_t{1} << 32;
    EXPECT_TRUE(throws(linear, "permutation"));
    EXPECT_TRUE(
        throws([&] { sgl::convert_weight_w4a8_dynamic_packed(views.weight, views.scales, 128); },
               "divide K"));
  }
}

TEST(SglangOperators, W4a8TakesEveryGroupSize) {
  for (const int group : {32, 64, 128, 256}) {
    const Views views(sized({RVVGEMM_W4A8, RVVGEMM_TYPE_FP16, group, false}, 2, 70, 512, true),
                      DType::fp16, DType::uint8);
    EXPECT_EQ(views.failure_of(sgl::weight_w4a8_dynamic_linear(views.x, views.weight, views.scales,
                                                               views.bias, {}, group, false)),
              "");
  }
}

TEST(TiedLmHead, IsPackedOnceUnderConcurrentFirstCallsAndNeverChanged) {
  constexpr int kCallers = 6;
  const Views views = bf16_views(1, 301, 40);
  const std::vector<std::byte> embedding = views.operands.weight.data;
  sgl::TiedWeight head(views.weight);
  EXPECT_EQ(head.times_packed(), 0);
  std::latch together(kCallers);
  {
    std::vector<std::jthread> callers(kCallers);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        together.arrive_and_wait();
        EXPECT_EQ(views.failure_of(sgl::tied_lm_head_linear(views.x, head, views.bias)), "");
      });
    }
  }
  EXPECT_EQ(head.times_packed(), 1);
  EXPECT_EQ(views.operands.weight.data, embedding);
}

TEST(TiedLmHead, SeesANewEmbeddingOnlyOnceInvalidated) {
  Views views = bf16_views(1, 5, 8);
  sgl::TiedWeight head(views.weight);
  const auto in_use = head.packed();
  set_element(views.operands.weight.data, RVVGEMM_TYPE_BF16, 0, 100);
  EXPECT_NE(views.failure_of(sgl::tied_lm_head_linear(views.x, head, views.bias)), "");
  head.invalidate();
  EXPECT_EQ(views.failure_of(sgl::tied_lm_head_linear(views.x, head, views.bias)), "");
  EXPECT_EQ(head.times_packed(), 2);
  EXPECT_LT(rvvgemm::element_value(in_use->weight.data, RVVGEMM_TYPE_BF16, 0), 1);
}

// A scan of all scales would refuse the NaN, which lies in a lane past N.
TEST(SglangOperators, W4a8ChecksScalesWhenItPacksAndNotAtEachCall) {
  const Views views(sized({RVVGEMM_W4A8, RVVGEMM_TYPE_FP16, 32, false}, 1, 3, 64, true),
                    DType::fp16, DType::uint8);
  const sgl::PackedW4a8 packed =
      sgl::convert_weight_w4a8_dynamic_packed(views.weight, views.scales, 32);
  packed.scales.data<float>()[block() - 1] = NAN;
  EXPECT_EQ(views.failure_of(sgl::weight_w4a8_dynamic_linear(views.x, packed.weight, packed.scales,
                                                             views.bias, {}, 32, true)),
            "");
  views.scales.data<float>()[0] = NAN;
  EXPECT_TRUE(throws(
      [&] { sgl::convert_weight_w4a8_dynamic_packed(views.weight, views.scales, 32); }, "finite"));
}

}  // namespace
}  // namespace rvvtune::test
