// Every tile of every kernel, and random points of the whole space.
#include <cstdlib>
#include <random>

#include "input/error.h"
#include "kernels/harness.h"
#include "measure/edge_cases.h"

namespace rvvtune::test {
namespace {

TEST(Dispatch, FindsTheCpuThatQemuWasToldToBe) {
  const char* const expected = std::getenv("RVVGEMM_EXPECT");
  if (expected == nullptr) {
    GTEST_SKIP() << "not under QEMU";
  }
  const Target target = rvvgemm::this_target();
  std::string found = std::to_string(target.vlen);
  for (std::size_t i = 0; i < rvvgemm::kFeatureNames.size(); ++i) {
    if (target.features.has(static_cast<rvvgemm::Feature>(i))) {
      found += fmt::format(" {}", rvvgemm::kFeatureNames[i]);
    }
  }
  EXPECT_EQ(found, expected);
}

void check_edges(const Target& target, const Format& format) {
  const std::vector<Config> kernels = every_kernel(target, format);
  ASSERT_GE(kernels.size(), format.dtype <= RVVGEMM_W4A8 ? 40U : 5U);
  for (const Config& config : kernels) {
    for (const Problem& problem : edge_problems(config, format)) {
      const Operands operands(problem);
      const auto y = run_kernel(target, operands, config,
                                problem.bias ? Place::least_alignment : Place::before_guard,
                                problem.bias ? 1 : 0);
      ASSERT_TRUE(matches(operands.reference(), operands, config, y));
    }
  }
}

TEST(Tiles, EachIsRightOnEitherSideOfItsEdges) {
  for (const Target& target : runnable_targets()) {
    for (const Format& format : usual_formats()) {
      check_edges(target, format);
    }
  }
}

TEST(Widening, IsTheDefaultForBf16JustWhereTheCoreHasIt) {
  const Target target = rvvgemm::this_target();
  const bool has_it = target.features.has(rvvgemm::Feature::zvfbfwma);
  const auto widens = [&](rvvgemm_type x_type, int m) {
    const Problem problem = sized({RVVGEMM_BF16, x_type, 0, false}, m, 64, 64);
    return named_config("default", target, problem).method == RVVGEMM_METHOD_WIDENING;
  };
  EXPECT_EQ(widens(RVVGEMM_TYPE_BF16, 1), has_it);
  EXPECT_EQ(widens(RVVGEMM_TYPE_BF16, 64), has_it);
  EXPECT_FALSE(widens(RVVGEMM_TYPE_FP32, 64));
  if (has_it) {
    check_edges(target, Format{});
  }
}

// One exactly full panel, so that a load ahead of the last row lands on the guard.
TEST(Tiles, NoneLoadsPastTheLastPackedRow) {
  const Target target = rvvgemm::this_target();
  for (const Format& format : usual_formats()) {
    for (Config config : every_kernel(target, format)) {
      if (config.tile_rows > 2) {
        continue;
      }
      config.block_n = 8;
      const bool any_k = rvvgemm::format_of(format.dtype).k_unit() == 1;
      for (int k = 32; k <= (any_k ? 34 : 32); ++k) {
        const Operands operands(sized(format, config.tile_rows, 8, k));
        ASSERT_TRUE(
            matches(operands.reference(), operands, config, run_kernel(target, operands, config)));
      }
    }
  }
}

TEST(Tiles, EachW4a8TileAddsUpLongAndShortGroups) {
  const Target target = rvvgemm::this_target();
  int short_group = 0;
  for (const rvvgemm_dtype dtype : {RVVGEMM_W4A8, RVVGEMM_W4A8_ZP}) {
    for (const int group_size : {128, 256, rvvgemm::kWholeChannel}) {
      const Format format{dtype, RVVGEMM_TYPE_FP32, group_size, true};
      for (Config config : (group_size == 128 ? every_kernel : tallest_kernels)(target, format)) {
        config.kb = group_size == 256 ? 384 : 256;  // a K tile may start within a group of 256
        short_group = (short_group + 37) % 128;
        const Operands operands(sized(format, config.tile_rows, 5, 3 * 128 + short_group));
        ASSERT_TRUE(
            matches(operands.reference(), operands, config, run_kernel(target, operands, config)));
      }
    }
  }
}

TEST(Tiles, NamedConfigsRunEverySmallShape) {
  for (const Target& target : runnable_targets()) {
    for (const Format& format : usual_formats()) {
      for (const int m : {1, 2, 3, 4, 5, 8, 9, 17}) {
        for (const auto& [n, k] : {std::pair(1, 1), std::pair(33, 7)}) {
          const Operands operands(sized(format, m, n, k, true));
          for (const Config& config : named_configs(target, operands.problem)) {
            ASSERT_TRUE(is_right(target, operands, config));
          }
        }
      }
    }
  }
}

// Long enough for several spans of K and bands of panels.
TEST(Tiles, PartialSumsSurviveBetweenSpans) {
  Target target = rvvgemm::this_target();
  target.caches = {.l1d_bytes = 32 << 10, .l2_bytes = 8 << 10};
  for (const Format& format : usual_formats()) {
    const Operands operands(sized(format, 17, 17, 700));
    for (Config config : named_configs(target, operands.problem)) {
      config.block_n = 8;
      config.mb = 16;
      config.kb = std::max(64, operands.problem.format().k_unit());
      const rvvgemm::Plan plan = plan_of(target, operands.problem, config);
      if (plan.x_bytes != 0) {
        ASSERT_LT(plan.span_k, plan.k);
        ASSERT_GT(plan.band_panels, 1U);
        EXPECT_TRUE(
            matches(operands.reference(), operands, config, run_kernel(target, operands, config)));
      }
    }
  }
}

// With a tiny L2 the activations are gathered before they are copied to their place. With one K
// tile they are prepared a whole row at a time.
TEST(Tiles, ActivationsArePreparedAlikeInRunsAndWhole) {
  for (Target target : runnable_targets()) {
    std::vector<Format> formats = usual_formats(32);
    formats.push_back({RVVGEMM_W4A8, RVVGEMM_TYPE_FP32, 64, true});
    formats.push_back({RVVGEMM_W8A8, RVVGEMM_TYPE_UINT8, 0, false});
    for (const Format& format : formats) {
      const Operands operands(sized(format, 9, 8, 1100));
      Config config = default_for_layout(target, operands.problem, {8, RVVGEMM_FORMAT_PANELS});
      config.threads = 2;
      config.kb = 2048;
      const auto whole = run_kernel(target, operands, config);
      ASSERT_TRUE(matches(operands.reference(), operands, config, whole));
      config.kb = std::max(192, operands.problem.format().k_unit());
      for (const std::uint32_t l2_bytes : {8U << 10, 8U << 20}) {
        target.caches = {.l1d_bytes = 64 << 10, .l2_bytes = l2_bytes};
        ASSERT_EQ(plan_of(target, operands.problem, config).gathered_bytes != 0, l2_bytes < 1e6);
        EXPECT_TRUE(run_kernel(target, operands, config) == whole) << describe(operands.problem);
      }
    }
  }
}

class RandomCases {
 public:
  Problem problem() {
    Format format =
        any(usual_formats(any<std::int32_t>({32, 64, 128, 256, rvvgemm::kWholeChannel})));
    if (upto(2) == 1) {
      format.x_type =
          any<rvvgemm_type>({RVVGEMM_TYPE_FP32, RVVGEMM_TYPE_BF16, RVVGEMM_TYPE_FP16,
                             format.dtype == RVVGEMM_W8A8 ? RVVGEMM_TYPE_UINT8 : format.x_type});
    }
    format.act_order = format.group_size != 0 && upto(2) == 1;
    const int m = upto(3) == 1 ? 1 : upto(12);
    const int n = upto(80);
    const int k = upto(format.dtype <= RVVGEMM_W8A8 ? 200 : 400);
    return sized(format, m, n, k, upto(2) == 1);
  }

  Config config(const Target& target, const Problem& problem) {
    const int formats = problem.dtype == RVVGEMM_FP32 ? 3 : 2;
    const Config edge =
        any(every_kernel(target, {problem.dtype, problem.x_type, problem.group_size, false}));
    Config config = edge;
    config.block_n = upto(2) == 1 ? config.block_n : 8 * upto(12);
    config.format = upto(formats) - 1;
    config.mb = upto(14);
    const int unit = rvvgemm::kb_unit(*plan_of(target, problem, edge).kernel, problem.shape());
    config.kb = unit * upto(unit == 8 ? 20 : 3);
    config.prefetch = config.format == RVVGEMM_FORMAT_TRANSPOSED ? 0 : any<int>({0, 1, 9, 1024});
    config.threads = upto(4);
    return config;
  }

 private:
  int upto(int most) { return static_cast<int>(random_() % static_cast<unsigned>(most)) + 1; }

  template <class T>
  T any(const std::vector<T>& values) {
    return values[random_() % values.size()];
  }

  std::mt19937 random_{2024};
};

TEST(Tiles, RandomShapesAndConfigsAreRight) {
  RandomCases cases;
  for (const Target& target : runnable_targets()) {
    for (std::uint64_t seed = 0; seed < 220; ++seed) {
      const Operands operands(cases.problem(), seed);
      ASSERT_TRUE(is_right(target, operands, cases.config(target, operands.problem)));
    }
  }
}

}  // namespace
}  // namespace rvvtune::test
