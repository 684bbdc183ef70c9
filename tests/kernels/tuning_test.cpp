// The look-up of tuned layouts and schedules.
#include <cstring>

#include "kernels/packed_call.h"

namespace rvvtune::test {
namespace {

class Tuning : public testing::Test {
 protected:
  Tuning() {
    rvvgemm_schedule tuned{};  // one that takes every type of activations
    expect_ok(rvvgemm_named_schedule("default", &given.weight, 8, RVVGEMM_TYPE_FP32, &tuned));
    tuned.kb = 24;
    entries = {{given.shape, given.layout, 1, 3, {}}, {given.shape, given.layout, 4, 100, tuned}};
    tuning = {RVVGEMM_TUNING_VERSION, rvvgemm_this_machine(), entries.data(), entries.size()};
  }

  // The status, and whether the schedule is the tuned one or else default's.
  std::pair<rvvgemm_status, bool> look_up(std::int64_t m) {
    rvvgemm_schedule found{};
    rvvgemm_schedule usual{};
    const rvvgemm_status status =
        rvvgemm_tuned_schedule(&tuning, &given.weight, m, RVVGEMM_TYPE_BF16, &found);
    expect_ok(rvvgemm_named_schedule("default", &given.weight, m, RVVGEMM_TYPE_BF16, &usual));
    EXPECT_TRUE(found.kb == 24 || std::memcmp(&found, &usual, sizeof found) == 0);
    return {status, found.kb == 24};
  }

  using Found = std::pair<rvvgemm_status, bool>;
  PackedCall given{sized(Format{}, 8, 40, 64)};
  std::vector<rvvgemm_tuning_entry> entries;
  rvvgemm_tuning tuning{};
};

TEST_F(Tuning, EachRangeOfMHasItsSchedule) {
  EXPECT_EQ(look_up(3), Found(RVVGEMM_OK, false));
  EXPECT_EQ(look_up(4), Found(RVVGEMM_OK, true));
  EXPECT_EQ(look_up(100), Found(RVVGEMM_OK, true));
  EXPECT_EQ(look_up(101), Found(RVVGEMM_UNTUNED_SHAPE, false));
}

TEST_F(Tuning, TheLayoutBelongsToTheShape) {
  entries[0].layout.block_n = 24;
  rvvgemm_layout layout{};
  EXPECT_EQ(rvvgemm_tuned_layout(&tuning, &given.shape, &layout), RVVGEMM_OK);
  EXPECT_EQ(layout.block_n, 24);
  ++given.shape.k;
  EXPECT_EQ(rvvgemm_tuned_layout(&tuning, &given.shape, &layout), RVVGEMM_UNTUNED_SHAPE);
  EXPECT_EQ(layout.block_n, given.layout.block_n);
}

TEST_F(Tuning, AnotherCoreVlenOrCoreCountGetsDefault) {
  const rvvgemm_machine here = tuning.machine;
  for (const rvvgemm_machine& other : {rvvgemm_machine{"another", here.vlen, here.cores},
                                       rvvgemm_machine{here.core, here.vlen + 128, here.cores},
                                       rvvgemm_machine{here.core, here.vlen, here.cores + 1}}) {
    tuning.machine = other;
    EXPECT_EQ(look_up(8), Found(RVVGEMM_UNTUNED_MACHINE, false));
  }
}

TEST_F(Tuning, AKernelThatIsGoneGivesDefault) {
  entries[1].schedule.tile_rows = 31;
  EXPECT_EQ(look_up(8), Found(RVVGEMM_UNTUNED_KERNEL, false));
}

TEST_F(Tuning, ANewerHeaderIsAnError) {
  tuning.version = RVVGEMM_TUNING_VERSION_3 + 1;
  rvvgemm_layout layout{};
  EXPECT_EQ(rvvgemm_tuned_layout(&tuning, &given.shape, &layout), RVVGEMM_ERROR_VERSION);
}

TEST_F(Tuning, APoolsOwnSizeCapsTheThreads) {
  entries[1].schedule.threads = 600;
  rvvgemm_schedule found{};
  const auto for_pool = [&](int threads) {
    return rvvgemm_tuned_schedule_for_pool(&tuning, &given.weight, 8, RVVGEMM_TYPE_BF16, threads,
                                           &found);
  };
  for (const auto& [pool, threads] : {std::pair(700, 600), std::pair(500, 500), std::pair(1, 1)}) {
    EXPECT_EQ(for_pool(pool), RVVGEMM_OK);
    EXPECT_EQ(found.threads, threads);
  }
  EXPECT_EQ(for_pool(0), RVVGEMM_ERROR_THREADS);
}

TEST_F(Tuning, VersionTwoHasActivationTypesAndAPlacement) {
  entries[0] = entries[1];
  entries[1].schedule.kb = 40;
  const std::vector<rvvgemm_type> x_types{RVVGEMM_TYPE_BF16, RVVGEMM_TYPE_FP32};
  rvvgemm_tuning_v2 v2{tuning, x_types.data(), RVVGEMM_PLACEMENT_SPREAD};
  v2.base.version = RVVGEMM_TUNING_VERSION_2;
  for (const auto& [x_type, kb] :
       {std::pair(RVVGEMM_TYPE_BF16, 24), std::pair(RVVGEMM_TYPE_FP32, 40),
        std::pair(RVVGEMM_TYPE_FP16, 24)}) {
    rvvgemm_schedule found{};
    EXPECT_EQ(rvvgemm_tuned_schedule(&v2.base, &given.weight, 8, x_type, &found), RVVGEMM_OK);
    EXPECT_EQ(found.kb, kb);
  }
  const rvvgemm_placement usual =
      rvvgemm_this_machine().vlen == 1024 ? RVVGEMM_PLACEMENT_SPREAD : RVVGEMM_PLACEMENT_COMPACT;
  using Placed = std::pair<rvvgemm_status, rvvgemm_placement>;
  const auto placed = [](const rvvgemm_tuning& table) {
    Placed answer{0, -1};
    answer.first = rvvgemm_tuned_placement(&table, &answer.second);
    return answer;
  };
  EXPECT_EQ(placed(v2.base), Placed(RVVGEMM_OK, RVVGEMM_PLACEMENT_SPREAD));
  EXPECT_EQ(placed(tuning), Placed(RVVGEMM_UNTUNED_PLACEMENT, usual));
  ++v2.base.machine.cores;
  EXPECT_EQ(placed(v2.base), Placed(RVVGEMM_UNTUNED_MACHINE, usual));
}

}  // namespace
}  // namespace rvvtune::test
