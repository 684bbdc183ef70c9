// The replay, on the access patterns whose costs on a K1 are published (benchmarks/k1/README.md).
#include "replay/chip.h"

#include <utility>

#include "simulate/constants.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

constexpr std::size_t kLine = 64;
constexpr std::size_t kMiB = std::size_t{1} << 20;

class Replay : public testing::Test {
 protected:
  Replay() {
    spec.sustained_dram_share = 1;
    spec.refill_cycles = 0;
  }

  // The loops are run by each of `cores`, 16 MiB apart, and this is the first one's tally.
  static Tally run(Chip& chip, const std::function<void(Batch&, std::uintptr_t)>& add_loops,
                   const std::vector<int>& cores = {0}) {
    std::vector<Program> programs;
    programs.reserve(cores.size());
    for (std::size_t i = 0; i < cores.size(); ++i) {
      programs.emplace_back([&, i, done = false](Batch& batch) mutable {
        add_loops(batch, i * 16 * kMiB);
        return !std::exchange(done, true);
      });
    }
    return sum_of(chip.run(cores, programs).front());
  }

  static Tally run(Chip& chip, Stream stream, const std::vector<int>& cores = {0}) {
    return run(
        chip,
        [stream](Batch& batch, std::uintptr_t base) {
          Stream own = stream;
          own.start += base;
          batch.add(0, {own});
        },
        cores);
  }

  // Bytes a cycle, of all the cores together, the second time that they read so much each.
  [[nodiscard]] double read_rate(std::size_t bytes, const std::vector<int>& cores) const {
    Chip chip(spec);
    run(chip, {Access::load, 0, bytes}, cores);
    return static_cast<double>(bytes * cores.size()) /
           run(chip, {Access::load, 0, bytes}, cores).stall_cycles();
  }

  ChipSpec spec = constants_of(board_named("k1")).chip;
};

TEST_F(Replay, StreamsReachThePublishedBandwidths) {
  EXPECT_NEAR(read_rate(96 << 10, {0}), 5.17, 0.1);
  EXPECT_NEAR(read_rate(96 << 10, {0, 1, 2, 3}), 19.54, 0.4);
  EXPECT_NEAR(read_rate(4 * kMiB, {0}), 4.73, 0.1);
  EXPECT_NEAR(read_rate(4 * kMiB, {0, 1}), 4.73, 0.1);
  EXPECT_NEAR(read_rate(4 * kMiB, {0, 4}), 5.15, 0.1);
  spec.sustained_dram_share = 0.5;
  EXPECT_NEAR(read_rate(4 * kMiB, {0, 4}), 5.15 / 2, 0.05);
}

TEST_F(Replay, ALoneLoadWaitsForThePublishedLatencies) {
  Chip chip(spec);
  const Stream load{Access::load, kMiB, 8};
  EXPECT_EQ(run(chip, load).dram_wait_cycles, 426);
  EXPECT_EQ(run(chip, load).stall_cycles(), 0);
  EXPECT_EQ(run(chip, load, {1}).l2_wait_cycles, 35);
  EXPECT_EQ(run(chip, load, {4}).dram_wait_cycles, 426);
}

TEST_F(Replay, ThePrefetcherStartsAfterThreeLines) {
  for (const std::size_t lines : {1U, 2U, 3U, 4U, 9U}) {
    Chip chip(spec);
    EXPECT_EQ(run(chip, {Access::load, kMiB, lines * kLine}).l1.misses,
              std::min<std::size_t>(lines, 3));
  }
}

TEST_F(Replay, ItFollowsShortStridesAndAFewStreams) {
  const auto misses = [this](std::size_t streams, std::size_t stride) {
    Chip chip(spec);
    const auto loop = [=](Batch& batch, std::uintptr_t /*base*/) {
      batch.add(1e5);
      for (std::size_t i = 0; i < streams; ++i) {
        batch.add_to_last({Access::load, i * (4 * kMiB + 17 * kLine), 8, 1000, stride});
      }
    };
    return run(chip, loop).l1.misses / static_cast<double>(streams * 1000);
  };
  EXPECT_LT(misses(1, 2 * kLine), 0.01);
  EXPECT_EQ(misses(1, 4096), 1);
  EXPECT_NEAR(misses(2, kLine), spec.lost_prefetch_share, 0.02);
  EXPECT_EQ(misses(8, kLine), 1);
}

TEST_F(Replay, FiveLinesOfOneSetDoNotFitFourWays) {
  for (const std::size_t lines : {4U, 5U}) {
    Chip chip(spec);
    const Stream same_set{Access::load, 0, 8, lines, 8192};
    run(chip, same_set);
    EXPECT_EQ(run(chip, same_set).l1.misses, lines == 4 ? 0 : 5);
  }
}

TEST_F(Replay, OnlyAStridedStoreReadsItsLineFirst) {
  for (const Access access : {Access::store, Access::strided_store}) {
    Chip chip(spec);
    const Tally stored = run(chip, {access, 0, 8, 10, 4096 + kLine});
    EXPECT_EQ(stored.l2.misses, access == Access::store ? 0 : 10);
    EXPECT_EQ(stored.l2.written, access == Access::store ? 10 : 0);
  }
}

TEST_F(Replay, AWriteTakesTheLineFromTheOtherCluster) {
  Chip chip(spec);
  run(chip, {Access::load, 0, 8}, {4});
  EXPECT_EQ(run(chip, {Access::load, 0, 8}, {5}).l2.misses, 0);
  run(chip, {Access::store, 0, 8}, {0});
  EXPECT_EQ(run(chip, {Access::load, 0, 8}, {6}).l2.misses, 1);
}

TEST_F(Replay, AHintHelpsOnlyACoreThatFollowsIt) {
  for (const double share : {0.0, 1.0}) {
    spec.software_prefetch_share = share;
    Chip chip(spec);
    const Tally tally = run(chip, [](Batch& batch, std::uintptr_t /*base*/) {
      batch.add(1000, {{Access::prefetch, 0, 8}});
      batch.add(0, {{Access::load, 0, 8}});
    });
    EXPECT_EQ(tally.stall_cycles(), share == 0 ? 426 : 0);
  }
}

TEST_F(Replay, ALoopCountsByItsWeight) {
  Chip chip(spec);
  const Tally tally = run(chip, [](Batch& batch, std::uintptr_t /*base*/) {
    batch.add(10, {{Access::load, 0, 8}});
    batch.weight = 3;
    batch.add(10, {{Access::load, kMiB, 8}});
  });
  EXPECT_EQ(tally.loop_cycles, 40);
  EXPECT_EQ(tally.stall_cycles(), 4 * 426);
  EXPECT_EQ(stretch_weights(7, 1, 2), (std::vector<double>{1, 3, 3, 0, 0, 0, 0}));
  EXPECT_EQ(stretch_weights(2, 1, 2), (std::vector<double>{1, 1}));
}

}  // namespace
}  // namespace rvvtune::test
