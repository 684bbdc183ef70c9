// Slabs for the RVV tiles, which read them row by row.
#include "rvv/stage.h"

#include "rvv/routines.h"

namespace rvvgemm::rvv {
namespace {

template <SlabForm Form>
class InRows {
 public:
  static constexpr Slab kSlab = Form.slab();
  static constexpr size_t kNumberBytes = 2;

  RVV_INLINE explicit InRows(const StageArgs& args) : lanes_(args.lanes) {}

  [[nodiscard]] RVV_INLINE size_t row_lanes() const { return lanes_; }
  RVV_INLINE void hide_sizes() { asm volatile("" : "+r"(lanes_)); }

  RVV_INLINE static void store_levels(V rows, std::byte* out, size_t /*k*/) { vs8r(rows, out); }
  RVV_INLINE static void store_scales(V scales, std::byte* out) { vs4r(scales, out); }

  template <size_t Parts, class OutOf>
  RVV_INLINE static void store_sub_scales(V rows, const OutOf& out_of) {
    unrolled<Parts>([&](auto part) RVV_LAMBDA {
      vwmul({0}, rows + part, 1);
      vs2r({0}, out_of(part));
    });
  }

  static constexpr size_t row_of_sub_min(size_t slab, size_t part) { return 2 * slab + part; }

  template <class OutOf>
  RVV_INLINE static void store_sub_mins(V rows, const OutOf& out_of) {
    unrolled<Form.block_slabs>([&](auto slab) RVV_LAMBDA {
      unrolled<Form.sub_mins>([&](auto part)
                                  RVV_LAMBDA { vwmul({2 * part}, rows + 2 * slab + part, 1); });
      std::byte* const out = out_of(slab, kSlab.numbers + Form.sub_scales * kNumberBytes);
      Form.sub_mins == 1 ? vs2r({0}, out) : vs4r({0}, out);
    });
  }

 private:
  size_t lanes_;
};

template <SlabForm Form>
using StagerFor = Stager<InRows, Form>;

template <class Block>
void stage_blocks(const StageArgs& args) {
  StagerFor<kSlabsOf<Block>>(args).template stage_blocks<Block>();
}

}  // namespace

template <size_t Shard>
constinit const ByBlock<StageFn> BlockStagers<Shard>::kStagers =
    by_block_in_shard<StageFn, Shard>([]<class Block>(Block) { return stage_blocks<Block>; });

template struct BlockStagers<RVVGEMM_SHARD>;

#if RVVGEMM_SHARD == 0
void stage_w4a8(const StageArgs& args) { StagerFor<kW4a8Slabs>(args).stage_int4<false>(); }
void stage_w4a8_zp(const StageArgs& args) { StagerFor<kZeroPointSlabs>(args).stage_int4<true>(); }
void stage_w8a8(const StageArgs& args) { StagerFor<kW8a8Slabs>(args).stage_int8(); }
#endif

}  // namespace rvvgemm::rvv
