// Slabs for the RVV tiles, which read them row by row.
#include "rvv/stage.h"

#include "formats/q4_0.h"
#include "formats/q4_k.h"
#include "formats/q5_0.h"
#include "formats/q6_k.h"
#include "formats/q8_0.h"
#include "rvv/routines.h"

namespace rvvgemm::rvv {
namespace {

template <class Level>
struct InRows {
  static constexpr Slab kSlab{sizeof(Level)};

  RVV_INLINE static void store_levels(V rows, std::byte* out) {
    if constexpr (sizeof(Level) == 1) {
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

using Bytes = Stager<InRows<std::int8_t>>;
using Words = Stager<InRows<std::int16_t>>;

}  // namespace

void stage_q4_0(const StageArgs& args) { Bytes(args).stage_blocks<Q40Block>(); }
void stage_q5_0(const StageArgs& args) { Bytes(args).stage_blocks<Q50Block>(); }
void stage_q8_0(const StageArgs& args) { Words(args).stage_blocks<Q80Block>(); }
void stage_q4_k(const StageArgs& args) { Bytes(args).stage_blocks<Q4kBlock>(); }
void stage_q6_k(const StageArgs& args) { Bytes(args).stage_blocks<Q6kBlock>(); }
void stage_w4a8(const StageArgs& args) { Bytes(args).stage_int4<false>(); }
void stage_w4a8_zp(const StageArgs& args) { Bytes(args).stage_int4<true>(); }
void stage_w8a8(const StageArgs& args) { Words(args).stage_int8(); }

}  // namespace rvvgemm::rvv
