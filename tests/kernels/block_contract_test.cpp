// rvvgemm/block_tile.h describes the slabs that the library really makes.
#include "driver/call.h"
#include "driver/steps.h"
#include "kernels/packed_call.h"

namespace rvvtune::test {
namespace {

const rvvgemm::SlabFormat* slabs = nullptr;

template <bool OnUnit, std::size_t Rows>
void by_the_contract(const rvvgemm::TileArgs& args) {
  const std::size_t lanes = args.sums_stride / sizeof(float);
  const rvvgemm::SlabOperands<OnUnit> call{
      {reinterpret_cast<const std::int8_t*>(args.x), args.w, slabs->size * (OnUnit ? 8 : lanes),
       args.k, lanes, reinterpret_cast<const float*>(args.start), args.start_stride / sizeof(float),
       reinterpret_cast<float*>(args.sums), lanes},
      args.x_scales,
      args.last_k_tile,
      slabs};
  for (std::size_t r = 0; r < Rows; ++r) {
    for (std::size_t c = 0; c < args.columns; ++c) {
      call.sums[r * lanes + c] = call.sum_of(Rows, r, c);
    }
  }
}

template <bool OnUnit>
void expect_the_librarys_bits(const Format& format) {
  PackedCall packed(sized(format, 3, 13, 768, true));
  packed.schedule = {.method = OnUnit ? RVVGEMM_METHOD_MATRIX : RVVGEMM_METHOD_SLABS,
                     .tile_rows = 2,
                     .lmul = 4,
                     .mb = 8,
                     .kb = 512,
                     .unroll = 1,
                     .prefetch = 0,
                     .threads = 1};
  expect_ok(rvvgemm_workspace_size(&packed.weight, &packed.call, &packed.call.workspace_bytes));
  packed.workspace.resize(packed.call.workspace_bytes);
  packed.call.workspace = packed.workspace.data();
  expect_ok(rvvgemm_linear(&packed.weight, &packed.call));
  const std::vector<std::byte> expected = packed.y;
  std::ranges::fill(packed.y, PackedCall::kFill);

  const rvvgemm::Product product{&packed.weight, packed.call.m, nullptr, nullptr, packed.call.bias};
  rvvgemm::Plan plan{};
  expect_ok(
      rvvgemm::plan_call(rvvgemm::this_target(), {&product, 1, packed.call.m}, packed.call, plan));
  slabs = OnUnit ? &plan.kernel->variant.slabs : &plan.kernel->slabs;
  rvvgemm::Routines routines = rvvgemm::routines_for(plan, packed.call.y_type, OnUnit);
  routines.tiles = {by_the_contract<OnUnit, 1>, by_the_contract<OnUnit, 2>};
  rvvgemm::Steps steps(plan, routines, &product, packed.call, 0);
  rvvgemm::walk_prepare(plan, 0, 1, steps);
  rvvgemm::walk_multiply(plan, {0, plan.units()}, steps);
  EXPECT_TRUE(packed.y == expected) << dtype_name(format.dtype) << (OnUnit ? " on the unit" : "");
}

TEST(BlockContract, ItsArithmeticGivesTheBitsOfTheLibrarysTiles) {
  const Target target = rvvgemm::this_target();
  if (!target.rvv()) {
    GTEST_SKIP() << "the contract is for RVV";
  }
  for (const Format& format : usual_formats()) {
    if (rvvgemm::format_of(format.dtype).in_planes()) {
      expect_the_librarys_bits<false>(format);
      if (target.features.has(rvvgemm::Feature::ime)) {
        expect_the_librarys_bits<true>(format);
      }
    }
  }
}

}  // namespace
}  // namespace rvvtune::test
