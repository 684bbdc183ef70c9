// Slabs for the RVV tiles, which read them row by row.
#include "rvv/stage.h"

#include "rvv/routines.h"

namespace rvvgemm::rvv {
namespace {

template <size_t LevelBytes>
struct InRows {
  static constexpr Slab kSlab{LevelBytes};

  RVV_INLINE static void store_levels(V rows, std::byte* out) {
    if constexpr (LevelBytes == 1) {
      vs8r(rows, out);
    } else {
      unrolled<2>([&](auto half) RVV_LAMBDA {
        unrolled<4>([&](auto row) RVV_LAMBDA { vwmul({2 * row}, rows + 4 * half + row, 1); });
        vs8r({0}, out + half * 8 * register_bytes());
      });
    }
  }
  RVV_INLINE static void store_scales(V scales, std::byte* out) { vs4r(scales, out); }
  RVV_INLINE static void store_sub_scales(V words, std::byte* out) { vs2r(words, out); }
};

template <SlabForm Form>
using StagerFor = Stager<InRows<Form.level_bytes()>>;

template <class Block>
void stage_blocks(const StageArgs& args) {
  StagerFor<kSlabsOf<Block>>(args).template stage_blocks<Block>();
}

}  // namespace

constinit const ByBlock<StageFn> kBlockStagers =
    by_block<StageFn>([]<class Block>(Block) { return stage_blocks<Block>; });

void stage_w4a8(const StageArgs& args) { StagerFor<kW4a8Slabs>(args).stage_int4<false>(); }
void stage_w4a8_zp(const StageArgs& args) { StagerFor<kZeroPointSlabs>(args).stage_int4<true>(); }
void stage_w8a8(const StageArgs& args) { StagerFor<kW8a8Slabs>(args).stage_int8(); }

}  // namespace rvvgemm::rvv
