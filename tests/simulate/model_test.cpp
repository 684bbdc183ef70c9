// The parts of the simulator that need no other program.
#include "simulate/memory_model.h"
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
  EXPECT_TRUE(refuses([&] { read_traces(once, probes); }, "1 of 2 probes"));
}

// With the arithmetic fixed at 7 MAC/cycle, so that only the memory model differs.
double cycles_with(const Problem& problem, const char* settings) {
  const Board board = board_named("k1");
  const Config config = parse_config(settings, machine_of(board).target, problem, std::nullopt);
  const rvvgemm::Plan plan = plan_of(machine_of(board).target, problem, config);
  std::vector<WorkerLoad> loads;
  for (std::size_t worker = 0; worker < plan.workers(); ++worker) {
    const Traffic traffic = take_census(problem, plan, worker).traffic;
    const double cycles = problem.macs() / 7 / config.threads;
    loads.push_back({0, cycles, cycles * traffic.first_tile_share, traffic});
  }
  return MemoryModel(board)
      .call_cycles(problem, plan, static_cast<Placement>(config.placement), loads)
      .total();
}

TEST(Simulation, EveryParameterMattersToTheMemoryModel) {
  const Problem prefill{.m = 64, .n = 512, .k = 1536};
  const double usual = cycles_with(prefill, "default");
  EXPECT_GT(cycles_with(prefill, "kb=1024"), 1.2 * usual);
  EXPECT_GT(cycles_with(prefill, "block_n=256,kb=128"), 1.2 * usual);
  EXPECT_GT(cycles_with(prefill, "threads=4"), 1.8 * usual);
  EXPECT_GT(cycles_with(prefill, "threads=7"), 1.05 * usual);
  EXPECT_LT(cycles_with(prefill, "prefetch=4"), usual);

  const Problem decode{.m = 1, .n = 2048, .k = 1536};
  EXPECT_LT(cycles_with(decode, "threads=1,prefetch=16"),
            cycles_with(decode, "threads=1,prefetch=1"));
  EXPECT_GT(cycles_with(decode, "threads=1,prefetch=1024"),
            cycles_with(decode, "threads=1,prefetch=16"));
  EXPECT_NEAR(cycles_with(decode, "default"), decode.weight_bytes() / 5.15, 10'000);
  EXPECT_LT(cycles_with(decode, "threads=4,placement=spread"), cycles_with(decode, "threads=4"));
  const Problem tiny{.m = 1, .n = 256, .k = 32, .cold = false};
  EXPECT_LT(cycles_with(tiny, "threads=1"), cycles_with(tiny, "threads=4"));
}

TEST(Simulation, EveryConstantHasASourceOrIsMarkedAsAssumed) {
  const Json constants = board_json(board_named("k1"))["model"];
  ASSERT_FALSE(constants.empty());
  for (const auto& constant : constants.items()) {
    EXPECT_NE(constant.value().contains("source"), constant.value().contains("assumption"))
        << constant.key();
  }
}

TEST(Simulation, FewerWorkersDoNotMakeTheForkCheaper) {
  const Problem decode{.m = 1, .n = 2048, .k = 1536};
  EXPECT_GE(cycles_with(decode, "threads=2,placement=spread"), cycles_with(decode, "default"));
}

}  // namespace
}  // namespace rvvtune::test
