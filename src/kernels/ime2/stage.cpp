// Slabs for the A100's unit, as routines.h draws them.
#include "ime/assembly.h"
#include "ime/staging.h"
#include "ime2/routines.h"

namespace rvvgemm::rvv::ime2 {
namespace {

template <SlabForm Form>
class InSteps {
  static constexpr size_t kCell = kIme2.depth / 2;  // the values of k that are transposed at once
  static constexpr size_t kHalfStepBytes = kCell * kPartN;

 public:
  static constexpr Slab kSlab = slab_of(Form);
  static constexpr size_t kNumberBytes = sizeof(float);

  RVV_INLINE explicit InSteps(const StageArgs& args)
      : part_bytes_((args.k + kSlabK - 1) / kSlabK * kSlab.size * kPartN), columns_(args.columns) {}

  static constexpr size_t row_lanes() { return kPartN; }
  RVV_INLINE void hide_sizes() { asm volatile("" : "+r"(part_bytes_)); }

  RVV_INLINE void store_levels(V rows, std::byte* out, size_t k) const {
    const size_t half = k / kCell % 2;
    std::byte* const step = out - half * kHalfStepBytes;
    store_half(rows, half, step, step + kHalfStepBytes);
  }

  RVV_INLINE void store_scales(V scales, std::byte* out) const {
    const FourPointers parts(out, part_bytes_);
    unrolled<4>([&](auto i) RVV_LAMBDA { vs1r(scales + i, parts[i]); });
  }

  template <size_t Parts, class OutOf>
  RVV_INLINE void store_sub_scales(V rows, const OutOf& out_of) const {
    ime::for_each_difference<Parts>(
        rows, [&](size_t part) RVV_LAMBDA { store_scales({0}, out_of(part)); });
  }

  // A slab of one part has zeros for a second.
  static constexpr size_t row_of_sub_min(size_t slab, size_t part) { return 2 * slab + part; }

  template <class OutOf>
  RVV_INLINE void store_sub_mins(V rows, const OutOf& out_of) const {
    static_assert(2 * Form.block_slabs == kIme2.depth);
    unrolled<Form.sub_mins == 1 ? Form.block_slabs : 0>(
        [&](auto slab) RVV_LAMBDA { clear(rows + 2 * slab + 1); });
    unrolled<2>([&](auto half) RVV_LAMBDA {
      store_half(rows + kCell * half, half, out_of(ime::kSubMinsSlab, kSlab.scales),
                 out_of(ime::kSubMinsSlab + 1, kSlab.scales));
    });
  }

 private:
  // No element is as wide as a channel's 16 bytes. So 8 rows are stored under a mask, as every
  // other element of 64 bits: the even channels in one place, and the odd ones in another.
  RVV_INLINE void store_half(V rows, size_t half, std::byte* even, std::byte* odd) const {
    ime::transpose_rows(rows);
    vmv2r(rows, {0});  // the mask takes its place
    const auto store = [&](const std::byte* first) RVV_LAMBDA {
      const FourPointers parts(first, part_bytes_);
      unrolled<4>([&](auto i) RVV_LAMBDA { vse64_selected(i == 0 ? rows : V{2 * i}, parts[i]); });
    };
    set_elements<8, 4>(kPartN);
    vmv({0}, 0x55);
    set_elements<64, 1>(kPartN);
    store(even + half * kCell);
    ime::select_other_rows();
    store(odd + half * kCell - kCell);
    set_elements<8, 4>(columns_);
  }

  size_t part_bytes_;
  size_t columns_;
};

template <class Block>
void stage_blocks(const StageArgs& args) {
  Stager<InSteps, ime::kUnitSlabsOf<Block>>(args).template stage_blocks<Block>();
}

}  // namespace

#if RVVGEMM_SHARD == 0
using GroupStager = Stager<InSteps, ime::kGroupSlabs>;

void stage_w8a8(const StageArgs& args) { Stager<InSteps, ime::kExactSlabs>(args).stage_int8(); }
void stage_w4a8(const StageArgs& args) { GroupStager(args).stage_int4<false>(); }
void stage_w4a8_zp(const StageArgs& args) { GroupStager(args).stage_int4<true>(); }
#endif

template <size_t Shard>
constinit const ByBlock<StageFn> BlockStagers<Shard>::kStagers =
    by_block_in_shard<StageFn, Shard>([]<class Block>(Block) { return stage_blocks<Block>; });

template struct BlockStagers<RVVGEMM_SHARD>;

}  // namespace rvvgemm::rvv::ime2
