#include "llama/threads.h"

#include <gtest/gtest.h>

#include "llama/programs.h"

namespace rvvtune::test {
namespace {

TEST(EngineThreads, AK1TriesBothPlacementsAndAPlainMachineIsNeverPinned) {
  Machine machine = machine_of(board_named("k1"));
  machine.target.chip = rvvgemm::known_chips().front();
  const std::vector<Threading> on_k1 = threadings_for(machine);
  EXPECT_EQ(std::vector(on_k1.begin(), on_k1.begin() + 5),
            (std::vector<Threading>{{8}, {8, "ff"}, {4}, {4, "f"}, {4, "33"}}));
  machine.target.chip = {};
  machine.target.threads = 2;
  machine.topology.clusters = {{2}, {70}};
  EXPECT_EQ(threadings_for(machine), (std::vector<Threading>{{2}, {1}}));
  EXPECT_EQ(cpu_mask_of(std::array{2, 70}), "400000000000000004");
}

TEST(EngineThreads, EachPhaseGetsItsFastestAndPinningMustPay) {
  const std::vector<ThreadTrial> trials{{{8}, {100, 100}},
                                        {{8, "ff"}, {99, 100}},
                                        {{4}, {190, 80}},
                                        {{4, "f"}, {180, 99}},
                                        {{4, "33"}, {180, 79}}};
  const auto options = [&](bool must_pin) {
    const EngineSide side = best_threads(trials, must_pin);
    return fmt::to_string(fmt::join(options_for(side.prefill, side.decode), " "));
  };
  EXPECT_EQ(options(false), "-t 4 -tb 8");
  EXPECT_EQ(options(true),
            "-t 4 --cpu-mask 33 --cpu-strict 1 -tb 8 --cpu-mask-batch ff --cpu-strict-batch 1");
}

TEST(EngineLogits, DifferByTheirSpreadAndANanOnOneSideIsADisagreement) {
  const std::array stock{9.0F, 11.0F, NAN};
  EXPECT_NEAR(logit_distance(stock, std::array{9.5F, 10.5F, NAN}), 0.5, 1e-9);
  EXPECT_GT(logit_distance(stock, std::array{9.0F, NAN, NAN}), 1);
  EXPECT_GT(logit_distance(stock, std::array{9.0F, 11.0F}), 1);
}

}  // namespace
}  // namespace rvvtune::test
