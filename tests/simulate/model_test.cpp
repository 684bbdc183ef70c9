// The parts of the simulator that need no other program.
#include <cmath>

#include "simulate/call_replay.h"
#include "simulate/core_model.h"
#include "simulate/range.h"
#include "simulate/trace.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

TEST(Simulation, ALongLoopIsTwoShortOnesWithItsRemainder) {
  for (const std::int64_t size : {5, 47, 48, 1003}) {
    Terms terms;
    add_scaled(terms, {.size = size}, &Probe::size, 16, 2);
    double cost = 0;
    for (const auto& [probe, times] : terms) {
      EXPECT_LT(probe.size, 48);
      const std::int64_t iterations = probe.size / 16;
      cost += times * static_cast<double>(100 + 7 * iterations + 3 * (probe.size % 16));
    }
    const std::int64_t expected = 100 + 7 * (size / 16) + 3 * (size % 16);
    EXPECT_EQ(cost, 2 * expected);
  }
}

TEST(Simulation, ATraceIsWhatRanInsideEachProbe) {
  const std::string once =
      "Trace 0: 0xa [x] _ZN10probe_runsE\nTrace 0: 0xb [x] driver\nTrace 0: 0xc [x] "
      "_ZN7rvvgemm3rvv4tileE\n"
      "Trace 0: 0xb [x] driver\nTrace 0: 0xa [x] _ZN10probe_runsE\nTrace 0: 0xd [x] probe_ends\n"
      "Trace 0: 0xa [x] _ZN10probe_runsE\nTrace 0: 0xe [x] main\n";
  const std::string log =
      "IN: driver\n0x10:  0505   addi a0,a0,1\nTrace 0: 0xb [x] driver\n"
      "0x20:  b2155257  vfmacc.vf\n0x24:  8082  ret\nTrace 0: 0xc [x] tile\n" +
      once + once;
  const std::vector<Probe> probes{{.kind = Probe::Kind::tile}, {.kind = Probe::Kind::driver}};
  EXPECT_EQ(read_traces(log, probes),
            (std::vector<Trace>{{0x0505, 0xb2155257, 0x8082, 0x0505}, {0x0505, 0x0505}}));
  EXPECT_TRUE(refuses<std::runtime_error>([&] { read_traces(once, probes); }, "1 of 2 probes"));
}

IssueCounts counts_of(const std::vector<Instruction>& loop) { return count_issue(loop); }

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

// With the tiles fixed at 6 MAC/cycle, so that only the replay differs.
double cycles_with(const Problem& problem, const char* settings,
                   CallReplay::Extent extent = CallReplay::Extent::stretch) {
  const Board board = board_named("k1");
  const Machine machine = machine_of(board);
  const Config config = parse_config(settings, machine.target, problem, std::nullopt);
  const rvvgemm::Plan plan = plan_of(machine.target, problem, config);
  const CallReplay replay(problem, plan,
                          machine.topology.order(static_cast<Placement>(config.placement)), extent);
  const std::vector<RoutineRates> rates(plan.workers(),
                                        {1, 0.5, static_cast<double>(plan.strip_n) / 6, 0.5});
  double total = 0;
  for (const auto& stage : replay.run(constants_of(board).chip, rates)) {
    double slowest = 0;
    for (const PartTallies& core : stage) {
      slowest = std::max(slowest, sum_of(core).loop_cycles + sum_of(core).stall_cycles());
    }
    total += slowest;
  }
  return total;
}

TEST(Simulation, TheWalksParametersMatterToTheReplay) {
  const Problem prefill{.m = 64, .n = 512, .k = 1024};
  const double usual = cycles_with(prefill, "default");
  EXPECT_EQ(cycles_with(prefill, "default"), usual);
  EXPECT_GT(cycles_with(prefill, "kb=1024"), 1.1 * usual);
  EXPECT_GT(cycles_with(prefill, "threads=4"), 1.4 * usual);
  EXPECT_LT(cycles_with({.m = 1, .n = 256, .k = 256, .cold = false}, "threads=1"),
            0.8 * cycles_with({.m = 1, .n = 256, .k = 256}, "threads=1"));

  const Problem decode{.m = 1, .n = 2048, .k = 1536};
  EXPECT_NEAR(decode.weight_bytes() / cycles_with(decode, "default") / (0.71 * 5.15), 0.96, 0.04);
  EXPECT_LT(cycles_with(decode, "threads=4,placement=spread"), cycles_with(decode, "threads=4"));
}

// Too slow under the sanitizers, as the names that start with "Simulated" all are.
TEST(SimulatedReplay, ASteadyStretchIsWithinTwoPercentOfTheWhole) {
  const Problem w4a8{64, 17920, 1536, RVVGEMM_W4A8, RVVGEMM_TYPE_BF16, 128};
  for (const auto& [problem, settings] :
       std::vector<std::pair<Problem, const char*>>{{{64, 8960, 1536}, "default"},
                                                    {{200, 6000, 1024}, "threads=6"},
                                                    {{64, 1536, 8960}, "default"},

                                                    {{64, 1536, 8960}, "threads=1"},
                                                    {{1, 30000, 1536}, "default"},
                                                    {{400, 2048, 1024}, "threads=2"},
                                                    {{16, 6000, 1536}, "sglang"},
                                                    {w4a8, "threads=5,placement=spread"}}) {
    const double whole = cycles_with(problem, settings, CallReplay::Extent::whole);
    EXPECT_NEAR(cycles_with(problem, settings), whole, 0.02 * whole)
        << describe(problem) << ' ' << settings;
  }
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
