// A weight format and its kernel, added by this one file. Nothing else in the library or the tool
// knows of them.
//
// A block of "toy2" is 16 weights in 5 bytes: an exponent, then 2 bits for each weight.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "backend/tile_table.h"
#include "measure/clock_source.h"
#include "measure/edge_cases.h"
#include "tuner/tuning_run.h"

namespace rvvgemm {
namespace {

constexpr rvvgemm_dtype kToy = kBuiltInFormats;
constexpr std::size_t kBlockK = 16;
constexpr std::size_t kBlockBytes = 5;

void pack_panel(const PanelJob& job) {
  for (std::size_t lane = 0; lane < job.channels; ++lane) {
    for (std::size_t row = 0; row < job.geometry.rows; ++row) {
      std::memcpy(job.out + row * job.geometry.row_stride + lane * kBlockBytes,
                  job.in + lane * job.in_stride + row * kBlockBytes, kBlockBytes);
    }
  }
}

double decode(const Shape& /*shape*/, const Source& source, std::size_t n, std::size_t k) {
  const std::uint8_t* const block = static_cast<const std::uint8_t*>(source.data) +
                                    n * static_cast<std::size_t>(source.stride) +
                                    k / kBlockK * kBlockBytes;
  return std::ldexp((block[1 + k % kBlockK / 4] >> (k % 4 * 2) & 3) - 1.5, -(block[0] & 3));
}

constexpr Loop kToyLoop{Operand::f32, Sums::f32, 1, {4, 2, 0}, 2};

struct ToyTiles {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    constexpr std::size_t kCell = kToyLoop.cell_elements(Unroll);
    const auto* const x = reinterpret_cast<const float*>(args.x);
    for (std::size_t row = 0; row < Rows; ++row) {
      for (std::size_t column = 0; column < args.columns; ++column) {
        float sum = reinterpret_cast<const float*>(args.start + row * args.start_stride)[column];
        for (std::size_t k = 0; k < args.k; ++k) {
          const std::byte* const block =
              args.w + k / kBlockK * args.w_stride + column * kBlockBytes;
          std::uint32_t codes = 0;
          std::memcpy(&codes, block + 1, sizeof codes);
          const float level = static_cast<float>(codes >> (k % kBlockK * 2) & 3U) - 1.5F;
          sum += x[(k / kCell * Rows + row) * kCell + k % kCell] * level /
                 static_cast<float>(1 << (std::to_integer<int>(block[0]) & 3));
        }
        reinterpret_cast<float*>(args.sums + row * args.sums_stride)[column] = sum;
      }
    }
  }
};

constexpr TileTable kToyTiles = TileTableOf<kToyLoop, ToyTiles>::make();

constexpr std::array kFormats{WeightFormat{.name = "toy2",
                                           .id = kToy,
                                           .stored = RVVGEMM_TYPE_UINT8,
                                           .block_k = kBlockK,
                                           .block_bytes = kBlockBytes,
                                           .pack_panel = pack_panel,
                                           .decode = decode}};
constexpr std::array kKernels{
    Kernel{"portable_toy2_direct", kToy, RVVGEMM_METHOD_DIRECT, kToyLoop, &kToyTiles}};

}  // namespace

std::span<const WeightFormat> extra_formats() { return kFormats; }
std::span<const Kernel> extra_kernels() { return kKernels; }

}  // namespace rvvgemm

namespace rvvtune::test {
namespace {

TEST(ToyFormat, IsNamedAndPackedWithoutLoss) {
  const Problem problem{.n = 64, .k = 160, .dtype = parse_dtype("dtype", "toy2")};
  EXPECT_EQ(problem.weight_bytes(), 64 * 50);
  const rvvgemm_shape shape = problem.shape();
  std::size_t bytes = 0;
  ASSERT_EQ(rvvgemm_packed_size(&shape, nullptr, &bytes), RVVGEMM_OK);
  EXPECT_EQ(bytes, 64U * 50);
}

TEST(ToyFormat, EachTileIsVerifiedOnItsEdgesAndAWrongOneIsCaught) {
  const Format format{rvvgemm::kToy};
  const std::vector<Config> configs = every_kernel(this_machine().target, format);
  ASSERT_EQ(configs.size(), 12U);
  Verifier verifier(1e9);
  for (const Config& config : configs) {
    for (const Problem& problem : edge_problems(config, format)) {
      EXPECT_EQ(verifier.verify(problem, config).comparison.first_failure, "") << describe(config);
    }
  }
  Verifier of_damaged_weights(1e9, [](const rvvgemm_weight* weight, const rvvgemm_call* call) {
    static_cast<std::byte*>(const_cast<void*>(weight->data))[1] ^= std::byte{2};
    return rvvgemm_linear(weight, call);
  });
  EXPECT_FALSE(
      of_damaged_weights.verify(edge_problems(configs[0], format)[0], configs[0]).passed());
}

TEST(ToyFormat, IsSearchedAndReported) {
  const Machine machine = this_machine();
  ClockSource source(machine, machine.target.threads, 1);
  const Selection selection{
      .rows = {1, 5}, .formats = {{rvvgemm::kToy}}, .cold = false, .tokens = {}};
  Journal none;
  const std::vector<Result> results =
      tune_weights(source, select_jobs({{"toy", 40, 100}}, selection), Space(machine),
                   {.trials = 12, .baseline_threads = {}}, 5, none, {});
  ASSERT_EQ(results.size(), 2U);
  for (const Result& result : results) {
    const auto read = read_as<Result>(Field(json_of(result), "a report"));
    EXPECT_EQ(read.verified, true);
    EXPECT_EQ(read.trials().size(), 12U);
    EXPECT_EQ(dtype_name(read.problem.dtype), "toy2");
    EXPECT_TRUE(read.chosen.kernel.starts_with("portable_toy2_direct_"));
  }
}

}  // namespace
}  // namespace rvvtune::test
