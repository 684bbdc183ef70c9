// Every refusal has its own status, and writes nothing.
#include <cmath>
#include <functional>
#include <limits>
#include <set>

#include "kernels/packed_call.h"

namespace rvvtune::test {
namespace {

struct Tampering {
  rvvgemm_status status;
  std::function<void(PackedCall&)> change;
};

Problem act_order_problem() {
  return sized({RVVGEMM_W4A8, RVVGEMM_TYPE_BF16, 32, true}, 3, 20, 70, true);
}

const void* shifted(const void* pointer) { return static_cast<const std::byte*>(pointer) + 1; }

TEST(Errors, ABadCallLeavesYAlone) {
  const std::vector<Tampering> tamperings{
      {RVVGEMM_ERROR_WEIGHT, [](PackedCall& c) { c.weight.shape.dtype = RVVGEMM_W8A8; }},
      {RVVGEMM_ERROR_WEIGHT, [](PackedCall& c) { c.call.k = c.weight.shape.k = 64; }},
      {RVVGEMM_ERROR_WEIGHT, [](PackedCall& c) { c.weight.layout.block_n *= 2; }},
      {RVVGEMM_ERROR_WEIGHT, [](PackedCall& c) { c.weight.shape.group_size = 64; }},
      {RVVGEMM_ERROR_WEIGHT, [](PackedCall& c) { c.weight = {}; }},
      {RVVGEMM_ERROR_WEIGHT, [](PackedCall& c) { c.call.n = 19; }},
      {RVVGEMM_ERROR_SIZE, [](PackedCall& c) { c.call.m = -1; }},
      {RVVGEMM_ERROR_SIZE, [](PackedCall& c) { c.call.m = INT64_MAX; }},
      {RVVGEMM_ERROR_NULL, [](PackedCall& c) { c.call.x = nullptr; }},
      {RVVGEMM_ERROR_DTYPE, [](PackedCall& c) { c.call.x_type = RVVGEMM_TYPE_UINT8; }},
      {RVVGEMM_ERROR_DTYPE, [](PackedCall& c) { c.call.y_type = 99; }},
      {RVVGEMM_ERROR_STRIDE, [](PackedCall& c) { c.call.x_stride = 69; }},
      {RVVGEMM_ERROR_STRIDE, [](PackedCall& c) { c.call.y_stride = 19; }},
      {RVVGEMM_ERROR_ALIGNMENT, [](PackedCall& c) { c.call.x = shifted(c.call.x); }},
      {RVVGEMM_ERROR_WORKSPACE, [](PackedCall& c) { --c.call.workspace_bytes; }},
      {RVVGEMM_ERROR_METHOD, [](PackedCall& c) { c.schedule.method = RVVGEMM_METHOD_WIDENING; }},
      {RVVGEMM_ERROR_TILE, [](PackedCall& c) { c.schedule.lmul = 3; }},
      {RVVGEMM_ERROR_TILE, [](PackedCall& c) { c.schedule.tile_rows = 9; }},
      {RVVGEMM_ERROR_MB, [](PackedCall& c) { c.schedule.mb = 0; }},
      {RVVGEMM_ERROR_KB, [](PackedCall& c) { c.schedule.kb = 48; }},
      {RVVGEMM_ERROR_UNROLL, [](PackedCall& c) { c.schedule.unroll = 3; }},
      {RVVGEMM_ERROR_PREFETCH, [](PackedCall& c) { c.schedule.prefetch = -1; }},
      {RVVGEMM_ERROR_THREADS, [](PackedCall& c) { c.schedule.threads = 0; }},
      {RVVGEMM_OK, [](PackedCall& c) { c.call.m = 0; }},
  };
  for (const Tampering& tampering : tamperings) {
    PackedCall given(act_order_problem());
    tampering.change(given);
    EXPECT_EQ(rvvgemm_linear(&given.weight, &given.call), tampering.status);
    EXPECT_TRUE(PackedCall::untouched(given.y)) << rvvgemm_status_string(tampering.status);
  }
  EXPECT_EQ(rvvgemm_linear(nullptr, nullptr), RVVGEMM_ERROR_NULL);
}

TEST(Errors, ABadWeightLeavesTheBufferAlone) {
  const std::vector<Tampering> tamperings{
      {RVVGEMM_ERROR_PERMUTATION, [](PackedCall& c) { c.operands.weight.permutation[69] = 70; }},
      {RVVGEMM_ERROR_PERMUTATION, [](PackedCall& c) { c.operands.weight.permutation[0] = -1; }},
      {RVVGEMM_ERROR_PERMUTATION,
       [](PackedCall& c) { c.operands.weight.permutation[5] = c.source.permutation[6]; }},
      {RVVGEMM_ERROR_SCALE, [](PackedCall& c) { c.operands.weight.scales.back() = std::nanf(""); }},
      {RVVGEMM_ERROR_SCALE,
       [](PackedCall& c) {
         c.operands.weight.scales[0] = -std::numeric_limits<float>::infinity();
       }},
      {RVVGEMM_ERROR_SCALE, [](PackedCall& c) { c.source.scales = nullptr; }},
      {RVVGEMM_ERROR_GROUP_SIZE, [](PackedCall& c) { c.shape.group_size = 16; }},
      {RVVGEMM_ERROR_DTYPE, [](PackedCall& c) { c.source.type = RVVGEMM_TYPE_INT8; }},
      {RVVGEMM_ERROR_DTYPE, [](PackedCall& c) { c.shape.dtype = rvvgemm::kMostFormats - 1; }},
      {RVVGEMM_ERROR_SIZE, [](PackedCall& c) { c.shape.n = 0; }},
      {RVVGEMM_ERROR_SIZE, [](PackedCall& c) { c.shape = {RVVGEMM_W8A8, 0, 1, 131072}; }},
      {RVVGEMM_ERROR_STRIDE, [](PackedCall& c) { c.source.stride = 34; }},
      {RVVGEMM_ERROR_BLOCK_N, [](PackedCall& c) { c.layout.block_n = 12; }},
      {RVVGEMM_ERROR_FORMAT, [](PackedCall& c) { c.layout.format = RVVGEMM_FORMAT_TRANSPOSED; }},
      {RVVGEMM_ERROR_BUFFER, [](PackedCall& c) { c.packed.pop_back(); }},
  };
  for (const Tampering& tampering : tamperings) {
    PackedCall given(act_order_problem());
    std::ranges::fill(given.packed, PackedCall::kFill);
    tampering.change(given);
    EXPECT_EQ(rvvgemm_pack(&given.shape, &given.layout, &given.source, given.packed.data(),
                           given.packed.size(), &given.weight),
              tampering.status);
    EXPECT_TRUE(PackedCall::untouched(given.packed)) << rvvgemm_status_string(tampering.status);
  }
}

TEST(Errors, BlocksMustBeWholeAndTheirScalesFinite) {
  for (const Format& format : usual_formats()) {
    const rvvgemm::WeightFormat& blocks = rvvgemm::format_of(format.dtype);
    for (const rvvgemm::Factor& factor : blocks.factors) {
      if (factor.type != rvvgemm::Factor::Type::fp16) {
        continue;
      }
      PackedCall given(sized(format, 1, 9, 512));
      std::ranges::fill(given.packed, PackedCall::kFill);
      const auto packing = [&](const Operands& operands, std::int64_t k) {
        return operands.weight.pack({format.dtype, 0, 9, k}, given.layout, given.packed,
                                    given.weight);
      };
      EXPECT_EQ(packing(given.operands, 512 - blocks.k_unit() / 2), RVVGEMM_ERROR_BLOCKS);
      const std::size_t last_block = given.operands.weight.data.size() - blocks.block_bytes;
      for (const auto& [block, value] :
           {std::pair(std::size_t{0}, std::nanf("")),
            std::pair(last_block, -std::numeric_limits<float>::infinity())}) {
        Operands spoiled = given.operands;
        set_element(spoiled.weight.data, RVVGEMM_TYPE_FP16, (block + factor.byte) / 2, value);
        EXPECT_EQ(packing(spoiled, 512), RVVGEMM_ERROR_SCALE) << blocks.name;
      }
      EXPECT_TRUE(PackedCall::untouched(given.packed)) << blocks.name;
    }
  }
}

TEST(Errors, ZeroPointsGoWithTheirDtypeAndStayInRange) {
  PackedCall given(sized({RVVGEMM_W4A8_ZP, RVVGEMM_TYPE_BF16, 32, false}, 1, 9, 70));
  std::ranges::fill(given.packed, PackedCall::kFill);
  WeightOperands& weight = given.operands.weight;
  const auto packing = [&] {
    return weight.pack(given.shape, given.layout, given.packed, given.weight);
  };
  weight.zero_points.back() = 17;
  EXPECT_EQ(packing(), RVVGEMM_ERROR_ZERO_POINT);
  weight.zero_points.back() = 16;
  EXPECT_EQ(rvvgemm_pack(&given.shape, &given.layout, &given.source, given.packed.data(),
                         given.packed.size(), &given.weight),
            RVVGEMM_ERROR_ZERO_POINT);
  given.shape.dtype = RVVGEMM_W4A8;
  weight.type = RVVGEMM_TYPE_INT4;
  EXPECT_EQ(packing(), RVVGEMM_ERROR_ZERO_POINT);
  EXPECT_TRUE(PackedCall::untouched(given.packed));
}

TEST(Errors, ARepeatFarIntoALongPermutationIsFound) {
  PackedCall given(sized({RVVGEMM_W4A8, RVVGEMM_TYPE_BF16, 128, true}, 1, 1, 131080));
  std::vector<std::int32_t>& order = given.operands.weight.permutation;
  *std::ranges::find(order, 131079) = 131078;
  EXPECT_EQ(rvvgemm_pack(&given.shape, &given.layout, &given.source, given.packed.data(),
                         given.packed.size(), &given.weight),
            RVVGEMM_ERROR_PERMUTATION);
}

TEST(Errors, BytesOfAnotherDtypeShapeOrLayoutCannotBeDescribed) {
  const PackedCall given(sized(Format{}, 1, 40, 24));
  const auto described = [&](const rvvgemm_shape& shape, const rvvgemm_layout& layout) {
    rvvgemm_weight weight{};
    return rvvgemm_describe(&shape, &layout, given.weight.data, given.weight.data_bytes, nullptr,
                            nullptr, &weight);
  };
  EXPECT_EQ(described(given.shape, given.layout), RVVGEMM_OK);
  EXPECT_EQ(described({RVVGEMM_FP32, 0, 40, 24}, given.layout), RVVGEMM_ERROR_BUFFER);
  EXPECT_EQ(described({RVVGEMM_BF16, 0, 40, 25}, given.layout), RVVGEMM_ERROR_BUFFER);
  EXPECT_EQ(described(given.shape, {8, RVVGEMM_FORMAT_PANELS}), RVVGEMM_ERROR_BUFFER);
}

TEST(Errors, EachStatusHasItsOwnWords) {
  std::set<std::string> texts;
  for (rvvgemm_status status = RVVGEMM_ERROR_ZERO_POINT - 1; status <= RVVGEMM_UNTUNED_PLACEMENT;
       ++status) {
    EXPECT_TRUE(texts.insert(rvvgemm_status_string(status)).second) << status;
  }
}

}  // namespace
}  // namespace rvvtune::test
