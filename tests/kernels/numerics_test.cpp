// Rounding, overflow and special values.
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/harness.h"

namespace rvvtune::test {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

TEST(Numerics, Fp16SumsBeyondItsRangeComeBack) {
  constexpr std::size_t kK = 8960;
  for (const int m : {1, 7}) {
    Operands operands(sized({RVVGEMM_FP16, RVVGEMM_TYPE_FP16, 0, false}, m, 1, kK));
    fill_x(operands, 8);
    for (std::size_t k = 0; k < kK; ++k) {
      set_element(operands.weight.data, RVVGEMM_TYPE_FP16, k, k <= kK / 2 ? 4 : -4);
    }
    for (const Target& target : runnable_targets()) {
      for (const Config& config : named_configs(target, operands.problem)) {
        EXPECT_EQ(rvvgemm::element_value(run_kernel(target, operands, config).data(),
                                         RVVGEMM_TYPE_FP16, 0),
                  64);
      }
    }
  }
}

// With X of zeros the output is the bias, rounded.
std::vector<double> rounded(const Target& target, rvvgemm_type type,
                            const std::vector<float>& values) {
  Operands operands(sized({RVVGEMM_FP32, type, 0, false}, 1, std::ssize(values), 1, true));
  fill_x(operands, 0);
  operands.inputs.bias = values;
  const auto y = run_kernel(target, operands, named_configs(target, operands.problem)[0]);
  std::vector<double> results(values.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = rvvgemm::element_value(y.data(), type, i);
  }
  return results;
}

TEST(Numerics, Bf16RoundsToNearestEven) {
  for (const Target& target : runnable_targets()) {
    EXPECT_EQ(
        rounded(
            target, RVVGEMM_TYPE_BF16,
            {0x1.01p0F, 0x1.03p0F, 0x1.0101p0F, -0x1.03p0F, 0x1.ffp127F, 0x1.fep127F, -kInfinity}),
        (std::vector<double>{1, 0x1.04p0, 0x1.02p0, -0x1.04p0, kInfinity, 0x1.fep127, -kInfinity}));
    const auto full_nan = std::bit_cast<float>(0x7fff'ffffU);
    EXPECT_TRUE(std::isnan(rounded(target, RVVGEMM_TYPE_BF16, {full_nan})[0]));
  }
}

TEST(Numerics, Fp16RoundsToNearestEven) {
  for (const Target& target : runnable_targets()) {
    EXPECT_EQ(rounded(target, RVVGEMM_TYPE_FP16,
                      {0x1.002p0F, 0x1.006p0F, -0x1.0021p0F, 65519, 65520, -1e9F, 0x1p-25F,
                       0x1.8p-24F, 0x1.01p-25F, 0x1.fffp-15F, kInfinity}),
              (std::vector<double>{1, 0x1.008p0, -0x1.004p0, 65504, kInfinity, -kInfinity, 0,
                                   0x1p-23, 0x1p-24, 0x1p-14, kInfinity}));
    EXPECT_TRUE(std::isnan(rounded(target, RVVGEMM_TYPE_FP16, {kNan})[0]));
  }
}

TEST(Numerics, EveryKindOfFp16WeightIsWidenedExactly) {
  const std::vector<std::uint16_t> bits{0x0001, 0x83ff, 0x0400, 0x3c01, 0x7bff,
                                        0xfbff, 0x7c00, 0xfc00, 0x7e01};
  Operands operands(sized({RVVGEMM_FP16, RVVGEMM_TYPE_FP32, 0, false}, 1, std::ssize(bits), 1));
  fill_x(operands, 1);
  std::memcpy(operands.weight.data.data(), bits.data(), operands.weight.data.size());
  for (const Target& target : runnable_targets()) {
    const auto y = run_kernel(target, operands, named_configs(target, operands.problem)[0]);
    for (std::size_t n = 0; n + 1 < bits.size(); ++n) {
      EXPECT_EQ(rvvgemm::element_value(y.data(), RVVGEMM_TYPE_FP32, n),
                rvvgemm::element_value(bits.data(), RVVGEMM_TYPE_FP16, n));
    }
    EXPECT_TRUE(std::isnan(rvvgemm::element_value(y.data(), RVVGEMM_TYPE_FP32, bits.size() - 1)));
  }
}

struct Extreme {
  Format format;
  std::uint8_t weight_byte;
  float x;  // for uint8, the byte
  double product;
};

TEST(Numerics, IntegerSumsAreExactAtTheExtremes) {
  constexpr int kK = 256;
  const Format w8{RVVGEMM_W8A8, RVVGEMM_TYPE_FP32, 0, false};
  const Format w8_given{RVVGEMM_W8A8, RVVGEMM_TYPE_UINT8, 0, false};
  const Format w4{RVVGEMM_W4A8, RVVGEMM_TYPE_FP32, 128, false};
  for (const Extreme& extreme :
       {Extreme{w8, 0x80, -127, 128 * 127}, Extreme{w8, 0x80, 127, -128 * 127},
        Extreme{w8_given, 0x80, 0, 128 * 128}, Extreme{w8_given, 0x7f, 255, 127 * 127},
        Extreme{w4, 0x88, -127, 8 * 127}, Extreme{w4, 0x88, 127, -8 * 127},
        Extreme{w4, 0x77, -127, -7 * 127}}) {
    for (const Target& target : runnable_targets()) {
      for (Config config : tallest_kernels(target, extreme.format)) {
        config.kb = kK;
        Operands operands(sized(extreme.format, config.tile_rows, 3, kK));
        std::ranges::fill(operands.weight.data, std::byte{extreme.weight_byte});
        std::ranges::fill(operands.weight.scales, 1.0F);
        std::ranges::fill(operands.inputs.x_scales, 1.0F);
        if (extreme.format.x_type == RVVGEMM_TYPE_UINT8) {
          std::ranges::fill(operands.inputs.x, static_cast<std::byte>(extreme.x));
          ASSERT_TRUE(is_right(target, operands, config));
        } else {
          fill_x(operands, extreme.x);
          const auto y = run_kernel(target, operands, config);
          ASSERT_EQ(rvvgemm::element_value(y.data(), RVVGEMM_TYPE_FP32, y.size() / 4 - 1),
                    kK * extreme.product)
              << describe(config);
        }
      }
    }
  }
}

TEST(Numerics, W8a8IsExactAtItsLongestK) {
  Operands operands(sized({RVVGEMM_W8A8, RVVGEMM_TYPE_UINT8, 0, false}, 1, 1, 131071));
  std::ranges::fill(operands.weight.data, std::byte{0x80});
  std::ranges::fill(operands.inputs.x, std::byte{0});
  const Target target = rvvgemm::this_target();
  const Config config = default_for_layout(target, operands.problem, {8, RVVGEMM_FORMAT_PANELS});
  EXPECT_TRUE(
      matches(operands.reference(), operands, config, run_kernel(target, operands, config)));
}

TEST(Numerics, W4a8HasNoLimitOnItsGroups) {
  const Operands operands(sized({RVVGEMM_W4A8, RVVGEMM_TYPE_FP16, 32, true}, 1, 2, 14007));
  const Target target = rvvgemm::this_target();
  const Config config = default_for_layout(target, operands.problem, {8, RVVGEMM_FORMAT_PANELS});
  EXPECT_TRUE(
      matches(operands.reference(), operands, config, run_kernel(target, operands, config)));
}

TEST(Numerics, ZeroRowsAndGroupsQuantiseToZero) {
  for (const Format& format : usual_formats()) {
    Operands operands(sized(format, 2, 9, 288, true));
    const int group = std::max(32, operands.problem.format().k_unit());
    for (std::int64_t i = 0; i < operands.problem.k + group; ++i) {
      set_element(operands.inputs.x, format.x_type, static_cast<std::size_t>(i), 0);
    }
    for (const Target& target : runnable_targets()) {
      for (const Config& config : named_configs(target, operands.problem)) {
        EXPECT_TRUE(is_right(target, operands, config));
      }
    }
  }
}

// A power of two changes no level and no rounding, so Y must shrink by exactly as much as X.
TEST(Numerics, SmallActivationsKeepTheirPrecision) {
  constexpr float kFactor = 0x1p-70F;
  for (Format format : usual_formats()) {
    if (!rvvgemm::format_of(format.dtype).quantizes_x) {
      continue;
    }
    format.x_type = RVVGEMM_TYPE_FP32;
    for (const int m : {1, 9}) {
      const Operands usual(sized(format, m, 9, 256));
      Operands small = usual;
      for (std::size_t i = 0; i < small.inputs.x.size() / sizeof(float); ++i) {
        const double value = rvvgemm::element_value(usual.inputs.x.data(), format.x_type, i);
        set_element(small.inputs.x, format.x_type, i, static_cast<float>(value) * kFactor);
      }
      for (const Target& target : runnable_targets()) {
        for (const Config& config : named_configs(target, usual.problem)) {
          const auto expected = run_kernel(target, usual, config);
          const auto y = run_kernel(target, small, config);
          for (std::size_t i = 0; i < y.size() / sizeof(float); ++i) {
            ASSERT_EQ(rvvgemm::element_value(y.data(), format.x_type, i),
                      rvvgemm::element_value(expected.data(), format.x_type, i) * kFactor)
                << describe(usual.problem) << ", " << describe(config);
          }
        }
      }
    }
  }
}

// With equal products, every rounding of a long sum errs in the same direction.
TEST(Numerics, TheErrorBoundHoldsWhereRoundingsDoNotCancel) {
  constexpr std::size_t kK = 8960;
  bool exceeds_that_of_random_inputs = false;
  for (const float value : {0.1F, 0.7F, 1.1F, 1e-22F}) {
    for (const int m : {1, 3}) {
      Operands operands(sized({RVVGEMM_FP32, RVVGEMM_TYPE_FP32, 0, false}, m, 1, kK));
      fill_x(operands, value);
      for (std::size_t k = 0; k < kK; ++k) {
        set_element(operands.weight.data, RVVGEMM_TYPE_FP32, k, value);
      }
      const Reference reference = operands.reference();
      for (const Target& target : runnable_targets()) {
        for (const Config& config : named_configs(target, operands.problem)) {
          const auto y = run_kernel(target, operands, config);
          EXPECT_EQ(reference.compare(y.data(), 1, Reference::Inputs::any).first_failure, "");
          exceeds_that_of_random_inputs |= !reference.compare(y.data(), 1).first_failure.empty();
        }
      }
    }
  }
  EXPECT_TRUE(exceeds_that_of_random_inputs);
}

TEST(Numerics, NanOrInfinitySpoilsItsOwnRowOnly) {
  constexpr std::size_t kN = 9;
  for (const Format& format : usual_formats()) {
    const Operands clean(sized(format, 9, kN, 70));
    const auto k = static_cast<std::size_t>(clean.problem.k);
    Operands spoiled = clean;
    set_element(spoiled.inputs.x, format.x_type, 3 * k - 1, kNan);
    set_element(spoiled.inputs.x, format.x_type, 5 * k, -kInfinity);
    for (const Target& target : runnable_targets()) {
      for (const Config& config : named_configs(target, clean.problem)) {
        const auto expected = run_kernel(target, clean, config);
        const auto y = run_kernel(target, spoiled, config);
        for (std::size_t i = 0; i < 9 * kN; ++i) {
          const double value = rvvgemm::element_value(y.data(), format.x_type, i);
          const bool as_it_should =
              i / kN == 2 || i / kN == 5
                  ? !std::isfinite(value)
                  : value == rvvgemm::element_value(expected.data(), format.x_type, i);
          ASSERT_TRUE(as_it_should)
              << describe(clean.problem) << ", row " << i / kN << ": " << value;
        }
      }
    }
  }
}

}  // namespace
}  // namespace rvvtune::test
