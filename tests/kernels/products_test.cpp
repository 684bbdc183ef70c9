// Lists of products with row maps, beside rvvgemm_linear on the rows that each product takes.
#include <cstring>
#include <deque>
#include <numeric>

#include "driver/weight.h"
#include "kernels/packed_call.h"

namespace rvvtune::test {
namespace {

constexpr std::int64_t kTokens = 11;
constexpr std::array<std::int64_t, 4> kRows{9, 0, 1, 4};  // of each expert
constexpr std::int64_t kYRows = 16;                       // two of which no expert fills

// Experts whose maps repeat rows of X, skip some, and are in no order.
class Experts {
 public:
  Experts(const Problem& problem, const Config& config)
      : problem_(problem),
        schedule_(config.schedule()),
        inputs_(random_inputs(problem, 1)),
        y(output_bytes(problem.with_m(kYRows)), PackedCall::kFill),
        call(inputs_.call(problem, y.data())) {
    const rvvgemm_shape shape = problem.shape();
    const rvvgemm_layout layout = config.layout();
    std::int32_t next = 0;
    for (const std::int64_t m : kRows) {
      Expert& own = experts_.emplace_back();
      const std::uint64_t seed = experts_.size();
      WeightOperands weight = random_weight(problem, seed);
      weight.permutation = random_weight(problem, 1).permutation;
      own.packed.resize(rvvgemm::geometry_of(shape, layout).total_bytes);
      expect_ok(weight.pack(shape, layout, own.packed, own.weight));
      own.bias = random_floats(problem.n, Role::weight, seed);
      for (std::int64_t i = 0; i < m; ++i, ++next) {
        own.x_rows.push_back(next * 7 % 10);
        own.y_rows.push_back(next * 5 % std::int32_t{kYRows});
      }
      items.push_back({&own.weight, m, own.x_rows.data(), own.y_rows.data(),
                       seed == 1 ? nullptr : own.bias.data()});
    }
    products = {items.data(), std::ssize(items), kYRows};
    call.schedule = &schedule_;
  }

  // The workspace ends at a guard page.
  rvvgemm_status with_workspace(const std::function<rvvgemm_status()>& run) {
    std::ranges::fill(y, PackedCall::kFill);
    if (const auto status =
            rvvgemm_multiply_workspace_size(&products, &call, &call.workspace_bytes);
        status != RVVGEMM_OK) {
      return status;
    }
    const GuardedBuffer workspace(call.workspace_bytes, 1, Place::before_guard);
    call.workspace = workspace.bytes().data();
    return run();
  }

  rvvgemm_status multiply() {
    return with_workspace([this] { return rvvgemm_multiply(&products, &call); });
  }

  // Each expert's product with all of X, of which its rows are kept.
  [[nodiscard]] std::vector<std::byte> one_by_one() const {
    std::vector<std::byte> expected(y.size(), PackedCall::kFill);
    std::vector<std::byte> whole(output_bytes(problem_));
    const std::size_t row_bytes = whole.size() / kTokens;
    for (const rvvgemm_product& product : items) {
      rvvgemm_call own = call;
      own.y = whole.data();
      own.bias = product.bias;
      own.schedule = &schedule_;
      expect_ok(rvvgemm_workspace_size(product.weight, &own, &own.workspace_bytes));
      std::vector<std::byte> workspace(own.workspace_bytes);
      own.workspace = workspace.data();
      expect_ok(rvvgemm_linear(product.weight, &own));
      for (std::int32_t i = 0; i < product.m; ++i) {
        const auto offset = [&](const std::int32_t* map) {
          return static_cast<std::size_t>(map == nullptr ? i : map[i]) * row_bytes;
        };
        std::memcpy(&expected[offset(product.y_rows)], &whole[offset(product.x_rows)], row_bytes);
      }
    }
    return expected;
  }

 private:
  struct Expert {
    std::vector<std::byte> packed;
    rvvgemm_weight weight;
    std::vector<float> bias;
    std::vector<std::int32_t> x_rows;
    std::vector<std::int32_t> y_rows;
  };

  Problem problem_;
  rvvgemm_schedule schedule_;
  CallOperands inputs_;
  std::deque<Expert> experts_;

 public:
  std::vector<std::byte> y;
  rvvgemm_call call;
  std::vector<rvvgemm_product> items;
  rvvgemm_products products{};
};

Experts usual_experts(int threads = 3) {
  const Problem problem = sized({RVVGEMM_W8A8, RVVGEMM_TYPE_FP32, 0, false}, kTokens, 200, 64);
  return {problem, named_config("default", rvvgemm::this_target(), problem.with_m(9), threads)};
}

TEST(Products, EachKernelGivesTheBitsOfSeparateCalls) {
  const Target target = rvvgemm::this_target();
  std::vector<Format> formats = usual_formats();
  formats.push_back({RVVGEMM_W8A8, RVVGEMM_TYPE_UINT8, 0, false});
  formats.push_back({RVVGEMM_W4A8, RVVGEMM_TYPE_FP32, 128, true});
  for (const Format& format : formats) {
    const Problem problem = sized(format, kTokens, 19, 300);
    int turn = 0;
    for (Config config : tallest_kernels(target, format)) {
      config.threads = 1 + turn % 3;
      config.unroll = std::min(config.unroll, 1 << turn++ % 4);
      config.block_n = 16;
      config.kb = 256;
      config.mb = 8;
      Experts experts(problem, config);
      ASSERT_EQ(experts.multiply(), RVVGEMM_OK);
      EXPECT_TRUE(experts.y == experts.one_by_one())
          << describe(problem) << ' ' << describe(config);
    }
  }
}

TEST(Products, AnEnginesOwnPoolGetsTheSameBitsInAnyOrder) {
  Experts experts = usual_experts();
  for (const auto& order : {std::array{0, 1, 2}, std::array{2, 0, 1}}) {
    expect_ok(experts.with_workspace([&] {
      for (const rvvgemm_stage stage : {RVVGEMM_STAGE_PREPARE, RVVGEMM_STAGE_MULTIPLY}) {
        for (const int worker : order) {
          expect_ok(rvvgemm_multiply_worker(&experts.products, &experts.call, stage, worker));
        }
      }
      return RVVGEMM_OK;
    }));
    EXPECT_TRUE(experts.y == experts.one_by_one());
  }
}

TEST(Products, MapsAndTheScheduleMayBeLeftOut) {
  Experts experts = usual_experts();
  experts.call.schedule = nullptr;
  experts.items[3].x_rows = nullptr;
  ASSERT_EQ(experts.multiply(), RVVGEMM_OK);
  EXPECT_TRUE(experts.y == experts.one_by_one());

  // One product that takes every row, and turns their order round.
  std::vector<std::int32_t> reversed(kTokens);
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  experts.items = {{experts.items[0].weight, kTokens, nullptr, reversed.data(), nullptr}};
  experts.products = {experts.items.data(), 1, kTokens};
  ASSERT_EQ(experts.multiply(), RVVGEMM_OK);
  EXPECT_TRUE(experts.y == experts.one_by_one());
}

TEST(Products, ABadListIsRefusedAndWritesNothing) {
  const PackedCall other(sized({RVVGEMM_W8A8, RVVGEMM_TYPE_FP32, 0, false}, 1, 200, 32));
  static constexpr std::int32_t kNegative = -1;
  const std::vector<std::pair<rvvgemm_status, std::function<void(Experts&)>>> faults{
      {RVVGEMM_ERROR_ROWS, [](Experts& given) { given.products.count = 0; }},
      {RVVGEMM_ERROR_ROWS, [](Experts& given) { given.products.y_m = kYRows - 1; }},
      {RVVGEMM_ERROR_ROWS, [](Experts& given) { given.call.m = 9; }},
      {RVVGEMM_ERROR_ROWS, [](Experts& given) { given.items[2].x_rows = &kNegative; }},
      {RVVGEMM_ERROR_ROWS,
       [](Experts& given) {
         given.items[1] = {given.items[1].weight, kTokens + 1, nullptr, nullptr, nullptr};
       }},
      {RVVGEMM_ERROR_SIZE, [](Experts& given) { given.items[3].m = -1; }},
      {RVVGEMM_ERROR_NULL, [](Experts& given) { given.products.items = nullptr; }},
      {RVVGEMM_ERROR_NULL, [](Experts& given) { given.items[3].weight = nullptr; }},
      {RVVGEMM_ERROR_WEIGHT, [&](Experts& given) { given.items[3].weight = &other.weight; }}};
  for (const auto& [status, spoil] : faults) {
    Experts experts = usual_experts();
    spoil(experts);
    EXPECT_EQ(experts.multiply(), status);
    EXPECT_TRUE(PackedCall::untouched(experts.y));
  }
}

}  // namespace
}  // namespace rvvtune::test
