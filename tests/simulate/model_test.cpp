// The parts of the simulator that need no other program.
#include <cmath>

#include "simulate/range.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

IssueCounts counts_of(const std::vector<Instruction>& loop) {
  IssueCounts all;
  for (const IssueCounts& one : count_issue(loop)) {
    all.add(one, 1);
  }
  return all;
}

TEST(Simulation, AScalarLoadHidesOnlyUnderAProductAndWellBeforeItsUse) {
  const Instruction load{"flw\tfa0, 8(a1)", 0.5};
  const Instruction use{"vfmacc.vf\tv8, fa0, v0", 4};
  const Instruction other{"vfmacc.vf\tv4, fa1, v0", 4};
  const Instruction weights{"vle32.v\tv0, (a2)", 8};
  EXPECT_EQ(counts_of({other, load, other, other, use}).early_loads, 1);
  EXPECT_EQ(counts_of({other, load, other, use}).late_loads, 1);
  EXPECT_EQ(counts_of({other, weights, load, other, other, use}).late_loads, 1);
  EXPECT_EQ(counts_of({{"vadd.vv\tv1, v2, v3", 1}, {"lh\ta3, 0(a1)", 1}, load}).early_loads, 1);
}

TEST(Simulation, AVectorLoadCostsItsRegistersAndOverlapsNothing) {
  const IssueCounts counts = counts_of({{"vsetvli\tzero, a0, e32, m4, ta, ma", 1},
                                        {"vle16.v\tv0, (a2)", 4},
                                        {"vl8re8.v\tv8, (sp)", 16},
                                        {"vlse32.v\tv4, (a2), a3", 32},
                                        {"vsetivli\tzero, 4, e8, mf2, ta, ma", 1},
                                        {"vle8.v\tv0, (a2)", 2},
                                        {"vfmacc.vf\tv4, fa1, v0", 4},
                                        {"bltu\ta0, a1, 12", 1},
                                        {"bnez\ta0, -40", 1}});
  EXPECT_EQ(counts.registers_loaded, 2 + 8 + 0.5);
  const IssueCosts costs{2, 0.5, 0, 0, 100};
  EXPECT_EQ(costs.cycles(counts), 2 * 10.5 + 3 * 0.5 + 32 + 4 + 100);
}

TEST(Simulation, ARangeJoinsTheErrorsAndEachConstantsReach) {
  const ModelErrors errors{{"fp32"}, {std::exp(-0.03), std::exp(0.03)}, {0.5, 2}, ""};
  const std::vector<Variation> variations{{"a", {}}, {"a", {}}, {"b", {}}, {"b", {}}};
  const std::vector<double> varied{100 * std::exp(0.02), 100 * std::exp(0.04), 100, 100};
  const auto [low, high] = range_around(100, errors, "fp32", variations, varied);
  EXPECT_NEAR(low, 100 * std::exp(-0.03), 1e-9);
  EXPECT_NEAR(high, 100 * std::exp(0.05), 1e-9);
  EXPECT_NEAR(range_around(100, errors, "bf16", variations, varied)[0], 50, 1e-9);
}

TEST(Simulation, AReleasedProfileKeepsItsConstantsAndGivesTheNewOne) {
  const ChipSpec chip = constants_of(board_named(kFixtures / "released/2/board.json")).chip;
  EXPECT_EQ(chip.refill_cycles, 1.423);
  EXPECT_EQ(chip.interleaved_line_cost, 3.118);
}

TEST(Simulation, EveryConstantIsMeasuredOrFittedOrAssumedWithinARange) {
  const Board board = board_named("k1");
  ASSERT_FALSE(board.model.empty());
  for (const auto& [name, constant] : board.model) {
    const std::array texts{constant.source, constant.fitted, constant.assumption};
    EXPECT_EQ(std::ranges::count(texts, ""), 2) << name;
    EXPECT_EQ(constant.range.empty(), constant.assumption.empty()) << name;
    Board without = board;
    without.model.erase(name);
    EXPECT_TRUE(refuses([&] { constants_of(without); }, "model." + name + " is missing"));
  }
}

}  // namespace
}  // namespace rvvtune::test
