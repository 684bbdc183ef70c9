// The cache rules, counted from the calls that the walk makes for a K1. No kernel runs.
#include <map>
#include <set>

#include "driver/named_configs.h"
#include "driver/steps.h"
#include "driver/weight.h"
#include "formats/geometry.h"
#include "kernels/dry_call.h"
#include "kernels/harness.h"

namespace rvvtune::test {
namespace {

using rvvgemm::Feature;

const Target kK1{{Feature::rvv, Feature::zvfh, Feature::ime}, 256, 4};

using Range = std::pair<std::uintptr_t, std::uintptr_t>;

std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

// What one worker touches, in order.
struct Touches {
  std::vector<Range> weights;  // a block that the last step also read counts once
  std::vector<Range> prefetches;
  std::size_t largest_reused_block = 0;
  std::size_t largest_span = 0;  // of packed activations that one run of weights meets
  std::set<Range> scratch;       // partial sums and staged blocks
  bool aligned = true;
};

class Recorder {
 public:
  static Touches record(const rvvgemm::Plan& plan, std::size_t worker) {
    const rvvgemm_shape& shape = plan.shape;
    const DryCall dry({static_cast<std::int64_t>(plan.m), shape.n, shape.k, shape.dtype,
                       plan.x_type, shape.group_size},
                      plan);
    Recorder recorder(plan);
    current = &recorder;
    rvvgemm::Routines routines{
        prepare, unpack, {}, [](const rvvgemm::FinishArgs&) {}, [](const rvvgemm::UnpackArgs&) {},
        stage};
    routines.tiles = {tile<1>, tile<2>, tile<3>, tile<4>, tile<5>, tile<6>, tile<7>, tile<8>};
    rvvgemm::Steps steps(plan, routines, &dry.product, dry.call, worker);
    rvvgemm::walk_prepare(plan, worker, plan.workers(), steps);
    rvvgemm::for_each_equal_share(plan, worker, [&](const rvvgemm::Share& share) {
      rvvgemm::walk_multiply(plan, share, steps);
    });
    current = nullptr;
    return recorder.touches_;
  }

 private:
  explicit Recorder(const rvvgemm::Plan& plan) : plan_(plan) {}

  void read_weights(const Range& range) {
    if (touches_.weights.empty() || touches_.weights.back().second != range.first) {
      span_bytes_ = 0;
    }
    touches_.weights.push_back(range);
  }

  static void prepare(const rvvgemm::PrepareArgs& args) {
    current->touches_.aligned &=
        (address(args.out) | args.cell_stride | args.kb_stride) % args.cell_bytes == 0 &&
        address(args.scales) % 4 == 0;
  }

  static void unpack(const rvvgemm::UnpackArgs& args) {
    const std::size_t element =
        rvvgemm::type_info(rvvgemm::format_of(current->plan_.shape.dtype).stored).bytes;
    current->read_weights(
        {address(args.in), address(args.in) + args.rows * args.columns * element});
  }

  static void stage(const rvvgemm::StageArgs& args) {
    current->enter_strip(address(args.in), args.k, args.in_stride);
    current->touches_.aligned &= address(args.out) % rvvgemm::kCacheLine == 0;
  }

  // The strips of one block start within its first row. The first stands for all the block's
  // weights, with the zero points that open its groups.
  void enter_strip(std::uintptr_t first, std::size_t k, std::size_t row_stride) {
    if (block_ == 0 || first - block_ >= row_stride) {
      block_ = first;
      const std::size_t header = rvvgemm::group_header_of(*plan_.format, plan_.layout);
      const std::size_t headers = header == 0 ? 0 : k / plan_.group_k * header;
      if (!plan_.stages_blocks()) {
        read_weights(
            {first - header, first - header + k / plan_.format->block_k * row_stride + headers});
      }
    }
    in_first_strip_ = first == block_;
  }

  template <std::size_t Rows>
  static void tile(const rvvgemm::TileArgs& args) {
    Recorder& self = *current;
    const rvvgemm::Plan& plan = self.plan_;
    Touches& touches = self.touches_;
    std::size_t bytes = args.k / (plan.staged() ? 1 : plan.format->block_k) * args.w_stride;
    const bool again = self.block_ != 0 && address(args.w) - self.block_ < args.w_stride;
    if (plan.kernel->reads_slabs()) {
      bytes = args.k * plan.strip_n * (plan.kernel->has_variant() ? 1 : plan.kernel->staged_bytes);
    } else {
      self.enter_strip(address(args.w), args.k, args.w_stride);
    }
    if (again || plan.staged()) {
      touches.largest_reused_block = std::max(touches.largest_reused_block, bytes);
    }
    if (self.in_first_strip_) {
      if (plan.staged()) {
        touches.scratch.emplace(address(args.w), address(args.w) + bytes);
      }
      self.span_bytes_ =
          args.start_stride == 0 && address(args.x) <= self.last_x_ ? 0 : self.span_bytes_;
      self.last_x_ = address(args.x);
      self.span_bytes_ += Rows * args.k * plan.x_bytes;
      touches.largest_span = std::max(touches.largest_span, self.span_bytes_);
    }
    touches.scratch.emplace(address(args.sums), address(args.sums) + Rows * args.sums_stride);
    touches.prefetches.emplace_back(address(args.prefetch.begin), address(args.prefetch.end));
    touches.aligned &=
        (address(args.sums) | address(args.start) | address(args.w_scales.rows)) % 4 == 0 &&
        address(args.w) % std::max<std::size_t>(1, plan.kernel->staged_bytes) == 0;
  }

  static inline Recorder* current = nullptr;
  const rvvgemm::Plan& plan_;
  Touches touches_;
  std::uintptr_t block_ = 0;
  bool in_first_strip_ = false;
  std::size_t span_bytes_ = 0;
  std::uintptr_t last_x_ = 0;
};

template <class Ranges>
std::size_t total_bytes(const Ranges& ranges) {
  std::size_t total = 0;
  for (const auto& [begin, end] : ranges) {
    total += end - begin;
  }
  return total;
}

bool overlap(std::vector<Range> ranges) {
  std::erase_if(ranges, [](const Range& range) { return range.first == range.second; });
  std::ranges::sort(ranges);
  return std::ranges::adjacent_find(ranges, [](const Range& a, const Range& b) {
           return a.second > b.first;
         }) != ranges.end();
}

// The mean length of the unit-stride runs, of which two may take turns.
std::size_t mean_run(const std::vector<Range>& ranges) {
  std::size_t runs = 0;
  std::array<std::uintptr_t, 2> ends{};  // the latest first
  for (const auto& [begin, end] : ranges) {
    runs += contains(ends, begin) ? 0 : 1;
    ends = {end, begin == ends[0] ? ends[1] : ends[0]};
  }
  return total_bytes(ranges) / runs;
}

template <class Check>
void for_each_case(const std::vector<int>& rows, int prefetch, const Check& check) {
  std::vector<Format> formats = usual_formats(128);
  formats.push_back({RVVGEMM_W4A8, RVVGEMM_TYPE_BF16, 32, false});
  for (const Format& format : formats) {
    for (const int k : {512, 8960}) {
      for (const int m : rows) {
        for (const char* const name : {"rvv", "matrix"}) {
          const Problem problem = sized(format, m, 1536, k);
          SCOPED_TRACE(describe(problem) + ' ' + name);
          Config config = named_config(name, kK1, problem, 4);
          config.prefetch = prefetch;
          const rvvgemm::Plan plan = plan_of(kK1, problem, config);
          check(plan, Recorder::record(plan, 1));
        }
      }
    }
  }
}

// A quarter of the panels is this worker's. A tile on two panels records the first of them.
std::size_t share_of_weights(const rvvgemm::Plan& plan) {
  return rvvgemm::geometry_of(plan.shape, plan.layout).data_bytes / 4 / (plan.twin ? 2 : 1);
}

TEST(CacheRules, BothChoicesOfDefaultKeepThem) {
  for_each_case({1, 2, 8, 64}, 0, [](const rvvgemm::Plan& plan, const Touches& touches) {
    const std::size_t least_staged =
        plan.format->block_k * plan.strip_n * plan.kernel->staged_bytes;
    EXPECT_LE(touches.largest_reused_block,
              plan.staged() ? std::max<std::size_t>(8U << 10, least_staged) : 16U << 10);
    EXPECT_LE(touches.largest_span + 4 * total_bytes(touches.scratch), 320U << 10);
    EXPECT_EQ(total_bytes(touches.weights), share_of_weights(plan));
    EXPECT_FALSE(overlap(touches.weights));
    EXPECT_GE(mean_run(touches.weights),
              std::min<std::size_t>(16U << 10,
                                    rvvgemm::geometry_of(plan.shape, plan.layout).panel_stride));
    EXPECT_EQ(total_bytes(touches.prefetches), 0U);
    EXPECT_TRUE(touches.aligned);
  });
}

TEST(CacheRules, PrefetchAsksForMostLinesAndForNoneTwice) {
  for_each_case({1, 64}, 5, [](const rvvgemm::Plan& plan, const Touches& touches) {
    EXPECT_FALSE(overlap(touches.prefetches));
    EXPECT_GE(total_bytes(touches.prefetches), share_of_weights(plan) * 2 / 5);
    EXPECT_TRUE(std::ranges::all_of(touches.prefetches, [](const Range& lines) {
      return (lines.first | lines.second) % 64 == 0;
    }));
  });
}

// The counts above can fail: SGLang's tiling breaks the rule on DRAM.
TEST(CacheRules, SglangReadsTheWeightsOnceForEachFourRows) {
  const Problem problem = sized(Format{}, 64, 256, 512);
  const rvvgemm::Plan plan = plan_of(kK1, problem, named_config("sglang", kK1, problem, 1));
  EXPECT_EQ(total_bytes(Recorder::record(plan, 0).weights), 16U * 256 * 512 * 2);
}

TEST(Walk, SixtyFourRowsAreCutIntoSevensAndSixes) {
  const Problem problem = sized({RVVGEMM_FP16, RVVGEMM_TYPE_FP16, 0, false}, 64, 256, 512);
  std::map<std::size_t, int> tiles;
  rvvgemm::for_each_row_tile(
      rvvgemm::row_block(plan_of(kK1, problem, named_config("default", kK1, problem)), 0),
      [&](const rvvgemm::RowTile& tile) { ++tiles[tile.rows]; });
  EXPECT_EQ(tiles, (std::map<std::size_t, int>{{6, 6}, {7, 4}}));
}

TEST(Walk, RowBlocksAreOfLikeHeight) {
  const Problem problem = sized({RVVGEMM_Q4_0, RVVGEMM_TYPE_FP32, 0, false}, 129, 4096, 512);
  const rvvgemm::Plan plan = plan_of(kK1, problem, named_config("default", kK1, problem));
  ASSERT_EQ(plan.row_blocks, 2U);
  EXPECT_EQ(rvvgemm::row_block(plan, 0).rows, 72U);
  EXPECT_EQ(rvvgemm::row_block(plan, 1).rows, 57U);
}

TEST(Walk, EqualSharesCoverEachUnitOnceAndGoThroughTheRowBlocksTogether) {
  for (const int panels : {1, 2, 5, 8, 19}) {
    for (const int workers : {1, 3, 8}) {
      const Problem problem = sized(Format{}, 448, 32L * panels, 64);
      Config config = named_config("default", kK1, problem, workers);
      config.mb = 64;
      const rvvgemm::Plan plan = plan_of(kK1, problem, config);
      std::vector<int> taken(plan.units());
      for (std::size_t worker = 0; worker < plan.workers(); ++worker) {
        std::size_t own = 0;
        rvvgemm::for_each_equal_share(plan, worker, [&](const rvvgemm::Share& share) {
          EXPECT_LE(share.end - share.begin, rvvgemm::ceil_div(plan.panels, plan.workers()));
          for (std::size_t unit = share.begin; unit < share.end; ++unit, ++own) {
            ++taken.at(unit);
          }
        });
        EXPECT_LE(own, rvvgemm::ceil_div(plan.units(), plan.workers()));
      }
      EXPECT_EQ(taken, std::vector(plan.units(), 1));
    }
  }
}

// Shared in our way, the baseline would be half as fast as SGLang's own code.
TEST(Walk, SglangGivesEachWorkerOneRange) {
  const Problem problem = sized(Format{}, 64, 256, 512);
  const rvvgemm::Plan plan = plan_of(kK1, problem, named_config("sglang", kK1, problem, 4));
  std::vector<Range> shares;
  rvvgemm::for_each_equal_share(
      plan, 1, [&](const rvvgemm::Share& share) { shares.emplace_back(share.begin, share.end); });
  EXPECT_EQ(shares, (std::vector<Range>{{16, 32}}));
}

TEST(NamedConfigs, InBothPhasesATileIsAsWideAsOnePanel) {
  for (const Format& format : usual_formats()) {
    for (const int m : {1, 64}) {
      const Problem problem = sized(format, m, 256, 2048);
      const Config config = named_config("default", kK1, problem);
      EXPECT_EQ(config.block_n, 32);
      EXPECT_EQ(plan_of(kK1, problem, config).strip_n, 32U);
    }
  }
}

TEST(NamedConfigs, SglangHasItsPublishedTiling) {
  const auto tiling = [](rvvgemm_dtype dtype, int m) {
    const Config c = named_config(
        "sglang", kK1, sized(usual_formats().at(static_cast<std::size_t>(dtype)), m, 256, 4096));
    EXPECT_EQ(std::tuple(c.block_n, c.prefetch, c.threads), std::tuple(64, 0, 4));
    return std::vector{c.tile_rows, c.lmul, c.unroll, dtype == RVVGEMM_W4A8 ? 0 : c.kb};
  };
  EXPECT_EQ(tiling(RVVGEMM_BF16, 64), (std::vector{4, 4, 2, 256}));
  EXPECT_EQ(tiling(RVVGEMM_FP16, 3), (std::vector{3, 4, 4, 256}));
  EXPECT_EQ(tiling(RVVGEMM_BF16, 1), (std::vector{1, 8, 4, 256}));
  EXPECT_EQ(tiling(RVVGEMM_FP32, 1), (std::vector{1, 8, 2, 128}));
  EXPECT_EQ(tiling(RVVGEMM_W8A8, 2), (std::vector{2, 4, 2, 512}));
  EXPECT_EQ(tiling(RVVGEMM_W4A8, 15), (std::vector{4, 4, 1, 0}));
  EXPECT_EQ(tiling(RVVGEMM_W4A8, 16), (std::vector{2, 8, 1, 0}));
}

TEST(NamedConfigs, AnyLayoutHasAScheduleForAnyM) {
  for (const int vlen : {128, 256, 512, 1024}) {
    for (const Format& format : usual_formats(128)) {
      for (const int block_n : {8, 24, 64, 1024}) {
        for (const int m : {1, 2, 7, 1000}) {
          const Target target{vlen != 512 ? kK1.features : rvvgemm::Features{Feature::rvv}, vlen,
                              8};
          const Problem problem = sized(format, m, 100, 300);
          EXPECT_TRUE(
              try_plan(target, problem,
                       default_for_layout(target, problem, {block_n, RVVGEMM_FORMAT_PANELS})));
          for (const rvvgemm::NamedConfig& named : rvvgemm::kNamedConfigs) {
            EXPECT_TRUE(try_plan(target, problem, named_config(named.name, target, problem)));
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace rvvtune::test
