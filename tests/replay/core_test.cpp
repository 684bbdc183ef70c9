// The replay, on the access patterns whose costs on a K1 are published (benchmarks/k1/README.md).
#include "replay/core.h"

#include <deque>

#include "simulate/constants.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

constexpr Line kMiB = (1 << 20) / 64;

struct Stream {
  Line first = 0;
  Line lines = 1;
  Line stride = 1;
  Access access = Access::load;
};

class Chip {
 public:
  explicit Chip(const ChipSpec& spec) : memory_(spec) {
    for (std::size_t core = 0; core < spec.cores; ++core) {
      cores_.emplace_back(memory_, core / spec.cores_per_l2);
    }
  }

  // Each of `cores` runs the loop, 16 MiB from the last, and this is the first one's tally. A pass
  // of the loop takes a line of each stream, and `cycles` before each.
  Tally run(const std::vector<Stream>& streams, const std::vector<std::size_t>& cores = {0},
            double cycles = 0) {
    const PathCost path{.instructions = 10, .cycles = cycles};
    std::vector<Trace> traces(cores.size());
    std::vector<Core*> running;
    for (Line i = 0; i < cores.size(); ++i) {
      for (Line pass = 0; pass < streams[0].lines; ++pass) {
        for (const Stream& one : streams) {
          const Line line = i * 16 * kMiB + one.first + pass % one.lines * one.stride;
          traces[i].accesses.push_back({line, 10, one.access});
          traces[i].steps.push_back({&path, traces[i].accesses.size()});
        }
      }
      const auto is_near = [&](std::size_t other) { return other / 4 == cores[i] / 4; };
      running.push_back(&cores_[cores[i]]);
      running[i]->start(now_, static_cast<double>(std::ranges::count_if(cores, is_near)));
      running[i]->take(traces[i]);
    }
    while (!running.empty()) {
      Core* const next = *std::ranges::min_element(running, {}, &Core::clock);
      next->run_until(next->clock() + 100);
      now_ = std::max(now_, next->clock() + 1000);
      std::erase_if(running, [](const Core* one) { return one->is_idle(); });
    }
    return sum_of(cores_[cores[0]].tallies());
  }

 private:
  Memory memory_;
  std::deque<Core> cores_;
  double now_ = 0;
};

class Replay : public testing::Test {
 protected:
  Replay() {
    spec.sustained_dram_share = 1;
    spec.refill_cycles = 0;
  }

  // Bytes a cycle from the first stream, of all the cores together, the second time that they run.
  [[nodiscard]] double read_rate(const std::vector<Stream>& streams,
                                 const std::vector<std::size_t>& cores) const {
    Chip chip(spec);
    chip.run(streams, cores);
    return 64.0 * streams[0].lines * static_cast<double>(cores.size()) /
           chip.run(streams, cores).cycles();
  }

  ChipSpec spec = constants_of(board_named("k1")).chip;
};

TEST_F(Replay, StreamsReachThePublishedBandwidths) {
  EXPECT_NEAR(read_rate({{0, 1536}}, {0}), 5.17, 0.1);
  EXPECT_NEAR(read_rate({{0, 1536}}, {0, 1, 2, 3}), 19.54, 0.4);
  EXPECT_NEAR(read_rate({{0, 4 * kMiB}}, {0}), 4.73, 0.1);
  EXPECT_NEAR(read_rate({{0, 4 * kMiB}}, {0, 1}), 4.73, 0.1);
  EXPECT_NEAR(read_rate({{0, 4 * kMiB}}, {0, 4}), 5.15, 0.1);
  spec.sustained_dram_share = 0.5;
  EXPECT_NEAR(read_rate({{0, 4 * kMiB}}, {0, 4}), 5.15 / 2, 0.05);
}

TEST_F(Replay, ASecondStreamSlowsTheBusUnlessItStaysInL1) {
  spec.lost_prefetch_share = 0;
  spec.interleaved_line_cost = 3;
  const std::vector<std::size_t> all{0, 1, 2, 3, 4, 5, 6, 7};
  EXPECT_NEAR(read_rate({{0, 2 * kMiB}, {8 * kMiB, 4}}, all), 5.15, 0.2);
  // This one stays in L2, so its own lines take nothing of the bus.
  spec.l2_bytes *= 32;
  EXPECT_NEAR(read_rate({{0, 12 * kMiB}, {14 * kMiB, 400}}, all), 5.15 / 3, 0.2);
}

TEST_F(Replay, ALoneLoadWaitsForThePublishedLatencies) {
  Chip chip(spec);
  EXPECT_EQ(chip.run({{kMiB}}).dram_wait_cycles, 426);
  EXPECT_EQ(chip.run({{kMiB}}).stall_cycles(), 0);
  EXPECT_EQ(chip.run({{kMiB}}, {1}).l2_wait_cycles, 35);
  EXPECT_EQ(chip.run({{kMiB}}, {4}).dram_wait_cycles, 426);
}

TEST_F(Replay, ThePrefetcherStartsAfterThreeLines) {
  for (const Line lines : {1U, 2U, 3U, 4U, 9U}) {
    EXPECT_EQ(Chip(spec).run({{kMiB, lines}}).l1.misses, std::min(lines, 3U));
  }
}

TEST_F(Replay, ItFollowsShortStridesAndAFewStreams) {
  const auto misses = [this](Line count, Line stride) {
    std::vector<Stream> streams(count, {0, 1000, stride});
    for (Line i = 0; i < count; ++i) {
      streams[i].first = i * (4 * kMiB + 17);
    }
    return Chip(spec).run(streams, {0}, 100).l1.misses / (count * 1000);
  };
  EXPECT_LT(misses(1, 2), 0.01);
  EXPECT_EQ(misses(1, 64), 1);
  EXPECT_NEAR(misses(2, 1), spec.lost_prefetch_share, 0.02);
  EXPECT_EQ(misses(8, 1), 1);
}

TEST_F(Replay, FiveLinesOfOneSetDoNotFitFourWays) {
  for (const Line lines : {4U, 5U}) {
    Chip chip(spec);
    chip.run({{0, lines, 128}});
    EXPECT_EQ(chip.run({{0, lines, 128}}).l1.misses, lines == 4 ? 0 : 5);
  }
}

TEST_F(Replay, OnlyAStridedStoreReadsItsLineFirst) {
  for (const Access access : {Access::store, Access::strided_store}) {
    const Tally stored = Chip(spec).run({{0, 10, 65, access}});
    EXPECT_EQ(stored.l2.misses, access == Access::store ? 0 : 10);
    EXPECT_EQ(stored.l2.written, access == Access::store ? 10 : 0);
  }
}

TEST_F(Replay, AWriteTakesTheLineFromTheOtherCluster) {
  Chip chip(spec);
  chip.run({{}}, {4});
  EXPECT_EQ(chip.run({{}}, {5}).l2.misses, 0);
  chip.run({{.access = Access::store}}, {0});
  EXPECT_EQ(chip.run({{}}, {6}).l2.misses, 1);
}

TEST_F(Replay, AHintHelpsOnlyACoreThatFollowsIt) {
  for (const double share : {0.0, 1.0}) {
    spec.software_prefetch_share = share;
    EXPECT_EQ(Chip(spec).run({{.access = Access::prefetch}, {}}, {0}, 1000).stall_cycles(),
              share == 0 ? 426 : 0);
  }
}

}  // namespace
}  // namespace rvvtune::test
