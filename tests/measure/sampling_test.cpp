#include "measure/sampling.h"

#include <set>

#include "measure/ring.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

// Each call takes a second, and reports `time` of its number.
std::vector<std::vector<double>> rounds_of(const Effort& effort,
                                           const std::function<double(int)>& time) {
  int calls = 0;
  return sample_in_rounds(
      2, effort, [&](std::size_t) { return time(calls++); }, [&] { return calls; });
}

TEST(Sampling, StopsWhenTightOrWhenTimeIsUp) {
  EXPECT_EQ(rounds_of({.seconds = 1e6}, [](int) { return 100; })[0].size(), 30U);
  EXPECT_EQ(rounds_of({.seconds = 201}, [](int call) { return 100 + call % 7 * 10; })[0].size(),
            100U);
  EXPECT_EQ(rounds_of({.seconds = 0, .least_rounds = 40}, [](int) { return 100; })[1].size(), 40U);
}

TEST(Sampling, ContendersTakeTurnsAtGoingFirst) {
  EXPECT_EQ(rounds_of({.seconds = 100, .most_rounds = 3}, [](int call) { return call; }),
            (std::vector<std::vector<double>>{{1, 2, 5}, {0, 3, 4}}));
}

TEST(ColdWeights, NoneComesAgainBeforeTheWholeRotation) {
  constexpr std::size_t kPiece = 30'000;
  constexpr std::size_t kRotation = 1'000'000;
  Ring ring(kPiece, kRotation, RVVGEMM_TYPE_BF16, Role::weight);
  std::set<const std::byte*> seen;
  while (seen.insert(ring.take(kPiece)).second) {
  }
  EXPECT_GE(seen.size() * kPiece, kRotation);
  EXPECT_LT(Ring::bytes_for(kPiece, kRotation), kRotation * 6 / 5);
  EXPECT_LT(Ring::bytes_for(10 * kRotation, kRotation), 11 * kRotation);

  Ring warm(kPiece, 0, RVVGEMM_TYPE_BF16, Role::weight);
  const std::byte* const first = warm.take(100);
  EXPECT_EQ(warm.take(100), first);
}

TEST(ConfigText, SettingsGoOnTopOfANamedConfig) {
  const Target k1{{rvvgemm::Feature::rvv, rvvgemm::Feature::zvfh}, 256, 8};
  const Problem problem{.m = 64, .n = 256, .k = 512};
  const auto parsed = [&](const char* text) {
    return parse_config(text, k1, problem, std::nullopt);
  };
  EXPECT_EQ(parsed("block_n=64").kb, 32);
  EXPECT_EQ(parsed("lmul=8").tile_rows, 2);
  EXPECT_EQ(parsed("sglang,kb=64").method, RVVGEMM_METHOD_PLAIN);
  const Config config = parsed("tile=3x2v, unroll=2,prefetch=8");
  EXPECT_EQ(std::tuple(config.tile_rows, config.lmul, config.unroll, config.prefetch),
            std::tuple(3, 2, 2, 8));
  EXPECT_EQ(parsed(describe(config).c_str()), config);
  EXPECT_EQ(read_config(Field(config_json(config), "")), config);
  EXPECT_TRUE(refuses([&] { parsed("tile=7x4v"); }, "staged (tiles up to 8x2v, 6x4v, 2x8v)"));
  EXPECT_TRUE(refuses([&] { parsed("unrol=2"); }, "did you mean unroll?"));
  EXPECT_TRUE(refuses([&] { parsed("block_n=0"); }, "multiple of 8"));
}

}  // namespace
}  // namespace rvvtune::test
