// Slabs for the K1's unit, in parts of 8 or 16 channels (parts.h).
//
// Each 8 rows of a slab become | channel 0: k0 .. k7 | channel 1 | .. |. Each 4 scales come twice,
// since a register of sums holds two rows of 4 channels.
#include "ime/assembly.h"
#include "ime/routines.h"
#include "ime/staging.h"

namespace rvvgemm::rvv::ime {
namespace {

template <SlabForm Form>
class ByChannel {
  static constexpr size_t kPartN = Form.scaled ? kGroupPartN : kExactPartN;

 public:
  static constexpr Slab kSlab = unit_slab(Form);
  static constexpr size_t kNumberBytes = 8;

  RVV_INLINE explicit ByChannel(const StageArgs& args)
      : part_bytes_((args.k + kSlabK - 1) / kSlabK * kSlab.size * kPartN) {}

  static constexpr size_t row_lanes() { return kPartN; }
  RVV_INLINE void hide_sizes() { asm volatile("" : "+r"(part_bytes_)); }

  RVV_INLINE void store_levels(V rows, std::byte* out, size_t /*k*/ = 0) const {
    constexpr V kSpare{0};
    const FourPointers parts(out, part_bytes_);
    transpose_rows(rows);
    set_elements<8, 4>();
    unrolled<kLanes / kPartN>([&](auto i) RVV_LAMBDA {
      kPartN == kGroupPartN ? vs2r(kSpare + 2 * i, parts[i]) : vs4r(kSpare + 4 * i, parts[i]);
    });
  }

  // A register of 8 is stored twice, and a third time over the middle of those two.
  RVV_INLINE void store_scales(V scales, std::byte* out) const {
    FourPointers places(out, part_bytes_);
    const auto store = [&]() RVV_LAMBDA {
      unrolled<4>([&](auto i) RVV_LAMBDA { vs1r(scales + i, places[i]); });
    };
    store();
    places.advance_all(kLanes);
    store();
    places.advance_all(-(kLanes / 2));
    store();
  }

  template <size_t Parts, class OutOf>
  RVV_INLINE void store_sub_scales(V rows, const OutOf& out_of) const {
    for_each_difference<Parts>(rows,
                               [&](size_t part) RVV_LAMBDA { store_scales({0}, out_of(part)); });
  }

  // A block's sub-mins are two more steps of vmadot. Their order is that in which the tile
  // gets the sums of X most cheaply. A slab of one part has zeros for a second.
  static constexpr size_t row_of_sub_min(size_t slab, size_t part) {
    return slab % 2 * 8 + slab / 2 % 2 * 4 + part * 2 + slab / 4;
  }

  template <class OutOf>
  RVV_INLINE void store_sub_mins(V rows, const OutOf& out_of) const {
    static_assert(Form.block_slabs == 8 && Form.sub_scales < 2);
    unrolled<Form.sub_mins == 1 ? Form.block_slabs : 0>([&](auto slab) RVV_LAMBDA {
      constexpr size_t kRow = row_of_sub_min(slab, 1);
      clear(rows + kRow);
    });
    store_levels(rows, out_of(kSubMinsSlab, kSlab.scales));
    store_levels(rows + 8, out_of(kSubMinsSlab + 1, kSlab.scales));
  }

 private:
  size_t part_bytes_;
};

template <class Block>
void stage_blocks(const StageArgs& args) {
  Stager<ByChannel, kUnitSlabsOf<Block>>(args).template stage_blocks<Block>();
}

}  // namespace

#if RVVGEMM_SHARD == 0
using GroupStager = Stager<ByChannel, kGroupSlabs>;

void stage_w8a8(const StageArgs& args) { Stager<ByChannel, kExactSlabs>(args).stage_int8(); }
void stage_w4a8(const StageArgs& args) { GroupStager(args).stage_int4<false>(); }
void stage_w4a8_zp(const StageArgs& args) { GroupStager(args).stage_int4<true>(); }
#endif

template <size_t Shard>
constinit const ByBlock<StageFn> BlockStagers<Shard>::kStagers =
    by_block_in_shard<StageFn, Shard>([]<class Block>(Block) { return stage_blocks<Block>; });

template struct BlockStagers<RVVGEMM_SHARD>;

}  // namespace rvvgemm::rvv::ime
