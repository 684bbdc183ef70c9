// Classes of cores, on a chip that nothing else knows of.
#include <sched.h>

#include "driver/linear.h"
#include "driver/sharing.h"
#include "kernels/packed_call.h"
#include "machine/topology.h"

namespace rvvtune::test {
namespace {

using rvvgemm::cpu_range, rvvgemm::Feature;

// Its best cores are not the first, and have the unit. The slowest have the smallest L1, and those
// in between the smallest L2.
constexpr rvvgemm::Chip kInvented{{{
    {.model = "X100",
     .cpus = cpu_range(6, 2),
     .vlen = 256,
     .units = {Feature::ime},
     .caches = {64 << 10, 2 << 20, 2},
     .speed = 200},
    {.model = "X60", .cpus = cpu_range(0, 4), .vlen = 256, .caches = {32 << 10, 256 << 10, 2}},
    {.model = "C908",
     .cpus = cpu_range(4, 2),
     .vlen = 256,
     .caches = {16 << 10, 1 << 20, 2},
     .speed = 50},
}}};

// What the parser makes of cores with these values of marchid.
rvvgemm::Chip chip_of(std::string_view kinds) {
  rvvgemm::CpuinfoParser parser;
  for (const char kind : kinds) {
    parser.read_line("processor : 0");
    parser.read_line(kind == 'c' ? "mvendorid : 0x5b7" : "mvendorid : 0x710");
    parser.read_line(kind == 'c' ? "marchid : 0x8000000009140d00"
                                 : std::string("marchid : 0x800000005800000") + kind);
  }
  return parser.finish({&kInvented, 1}).chip;
}

std::vector<int> placed(const rvvgemm::Chip& chip, rvvgemm_placement placement, int vlen = 256) {
  std::vector<int> cpus(8);
  for (int worker = 0; worker < 8; ++worker) {
    cpus[static_cast<std::size_t>(worker)] = chip.placed_cpu(vlen, placement, worker);
  }
  return cpus;
}

Target invented_target(const Target& base) {
  const rvvgemm::Chip chip = chip_of("1111cc22");
  return rvvgemm::on_chip(base, chip.with_workers_on(placed(chip, RVVGEMM_PLACEMENT_COMPACT)));
}

TEST(Chips, OneIsKnownOnlyByAllOfItsCores) {
  EXPECT_EQ(chip_of("1111cc22").cpus_with({Feature::ime}), 0b1100'0000U);
  for (const char* const other : {"1111cc2", "1111cc221", "22cc1111"}) {
    EXPECT_EQ(chip_of(other).placed_cpu(256, RVVGEMM_PLACEMENT_COMPACT, 0), -1) << other;
  }
}

TEST(Chips, TheLibraryAndTheToolPlaceThreadsClassByClass) {
  const rvvgemm::Chip chip = chip_of("1111cc22");
  const std::vector compact{6, 7, 0, 1, 2, 3, 4, 5};
  const std::vector spread{6, 0, 2, 4, 7, 1, 3, 5};
  EXPECT_EQ(placed(chip, RVVGEMM_PLACEMENT_COMPACT), compact);
  EXPECT_EQ(placed(chip, RVVGEMM_PLACEMENT_SPREAD), spread);
  Topology topology{.clusters = {{0, 1}, {2, 3}, {4, 5}, {6, 7}}};
  topology.order_by_class(chip);
  EXPECT_EQ(topology.order(Placement::compact), compact);
  EXPECT_EQ(topology.order(Placement::spread), spread);

  const rvvgemm::Chip& k1 = rvvgemm::known_chips().front();
  EXPECT_EQ(placed(k1, RVVGEMM_PLACEMENT_SPREAD), (std::vector{0, 4, 1, 5, 2, 6, 3, 7}));
  EXPECT_EQ(k1.placed_cpu(256, RVVGEMM_PLACEMENT_COMPACT, 9), 1);
}

TEST(Chips, OnAK3EachPairOfAiCoresGetsOneThreadBeforeAnyGetsTwo) {
  const rvvgemm::Chip& k3 = rvvgemm::known_chips()[1];
  const std::vector compact{8, 10, 9, 11, 12, 14, 13, 15};
  const std::vector spread{8, 12, 10, 14, 9, 13, 11, 15};
  EXPECT_EQ(placed(k3, RVVGEMM_PLACEMENT_COMPACT, 1024), compact);
  EXPECT_EQ(placed(k3, RVVGEMM_PLACEMENT_SPREAD, 1024), spread);
  EXPECT_EQ(placed(k3, RVVGEMM_PLACEMENT_COMPACT), (std::vector{0, 1, 2, 3, 4, 5, 6, 7}));
  Topology topology{.clusters = {{8, 9, 10, 11}, {12, 13, 14, 15}}};
  topology.order_by_class(k3);
  EXPECT_EQ(topology.order(Placement::compact), compact);
  EXPECT_EQ(topology.order(Placement::spread), spread);
}

TEST(Chips, AClassOfAnotherVlenGetsNoThreadAndLendsNoUnit) {
  rvvgemm::Chip chip = kInvented;
  chip.classes[0].vlen = 1024;
  EXPECT_EQ(placed(chip, RVVGEMM_PLACEMENT_COMPACT), (std::vector{0, 1, 2, 3, 4, 5, 0, 1}));
  EXPECT_FALSE(rvvgemm::on_chip({{Feature::rvv}, 256}, chip).features.has(Feature::ime));
  EXPECT_FALSE(rvvgemm::on_chip({{Feature::rvv}, 1024}, chip).features.has(Feature::ime));
  EXPECT_FALSE(rvvgemm::on_chip({{}, 256}, kInvented).features.has(Feature::ime));
}

TEST(Chips, ThePlanFitsTheSmallestCachesAndSlowClassesLeaveTheEndToFasterOnes) {
  if (rvvgemm::matrix_unit_is_turned_off()) {
    GTEST_SKIP() << "RVVGEMM_IME=0";
  }
  const Target target = invented_target({{Feature::rvv}, 256, 8});
  EXPECT_EQ(std::pair(target.caches.l1d_bytes, target.caches.l2_bytes),
            std::pair(16U << 10, 256U << 10));
  const Problem problem = sized({RVVGEMM_W8A8, RVVGEMM_TYPE_BF16, 0, false}, 64, 3200, 512);
  const auto taken = [&](const char* config, rvvgemm::Sharing sharing, std::size_t own) {
    const rvvgemm::Plan plan = plan_of(target, problem, named_config(config, target, problem, 8));
    EXPECT_TRUE(plan.shares_work() && plan.units() == 100);
    std::size_t next = 0;
    rvvgemm::take_work(plan, sharing, own, [&](const rvvgemm::Share& share) {
      EXPECT_EQ(std::exchange(next, share.end), share.begin);
    });
    return next;
  };
  EXPECT_EQ(taken("rvv", {}, 2), 100U);  // no one else may ever come
  EXPECT_EQ(taken("rvv", {0, {1, 4, 2}}, 0), 100U);
  EXPECT_EQ(taken("rvv", {0, {2, 3, 2}}, 1), 100U - 2);
  EXPECT_EQ(taken("rvv", {0, {2, 4, 1}}, 2), 100U - 2 * 3 - 4);
  // `default` has the unit, which is three times as fast for W8A8.
  EXPECT_EQ(taken("default", {0, {2, 3, 2}}, 1), 100U - 2 * 5);
}

TEST(Chips, AllClassesTogetherGiveTheBitsOfOneWorker) {
  const Target target = invented_target(rvvgemm::this_target());
  for (const Format& format : usual_formats()) {
    const Operands operands(sized(format, 9, 150, 64));
    Config config = named_config("matrix", target, operands.problem, 1);
    config.block_n = 8;
    const auto expected = run_kernel(rvvgemm::this_target(), operands, config);
    config.threads = 8;
    EXPECT_TRUE(run_kernel(target, operands, config) == expected) << describe(operands.problem);
  }
}

TEST(Chips, AThreadIsOfAClassOnlyIfItsWholeAffinityIs) {
  const std::vector<int>& cpus = allowed_cpus();
  if (cpus.size() < 2 || cpus[1] >= 64) {
    GTEST_SKIP() << "it takes two CPUs";
  }
  const rvvgemm::Chip chip{{{{.cpus = cpu_range(cpus[0], 1)}, {.cpus = cpu_range(cpus[1], 1)}}}};
  cpu_set_t before{};
  sched_getaffinity(0, sizeof before, &before);
  const auto class_on = [&](const std::vector<int>& allowed) {
    cpu_set_t set{};
    for (const int cpu : allowed) {
      CPU_SET(static_cast<std::size_t>(cpu), &set);
    }
    sched_setaffinity(0, sizeof set, &set);
    return chip.class_of_worker(0);
  };
  EXPECT_EQ(class_on({cpus[0]}), 0U);
  EXPECT_EQ(class_on({cpus[0], cpus[1]}),
            rvvgemm::Chip::kNoClass);  // though it has just run on the first
  EXPECT_EQ(class_on({cpus[1]}), 1U);
  sched_setaffinity(0, sizeof before, &before);
}

}  // namespace
}  // namespace rvvtune::test
