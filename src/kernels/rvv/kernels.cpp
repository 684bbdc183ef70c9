// The rows of the RVV back end. Every build has them, so that any machine can plan for a board.
#include "rvv/routines.h"

namespace rvvgemm::rvv {
namespace {

constexpr rvvgemm_method kDirect = RVVGEMM_METHOD_DIRECT;
constexpr rvvgemm_method kStaged = RVVGEMM_METHOD_STAGED;
constexpr rvvgemm_method kPaired = RVVGEMM_METHOD_PAIRED;
constexpr rvvgemm_method kPlain = RVVGEMM_METHOD_PLAIN;
constexpr Types kFp32 = Types().with(RVVGEMM_TYPE_FP32);
constexpr Types kBf16 = Types().with(RVVGEMM_TYPE_BF16);
constexpr Types kFp16 = Types().with(RVVGEMM_TYPE_FP16);
constexpr Features kZvfh{Feature::zvfh};

// The paired loop needs activations within +-127, so it takes only those that it quantises itself.
constexpr std::array kKernels{
    Kernel{"rvv_fp32_direct", RVVGEMM_FP32, kDirect, kF32Loop, RVV(kF32Tiles)},
    Kernel{"rvv_fp32_staged", RVVGEMM_FP32, kStaged, kF32Loop, RVV(kF32Tiles), RVV(unpack_fp32), 4},
    Kernel{"rvv_fp32_plain", RVVGEMM_FP32, kPlain, kPlainFloatLoop, RVV(kPlainF32Tiles), nullptr, 0,
           kFp32},
    Kernel{"rvv_bf16_direct", RVVGEMM_BF16, kDirect, kBf16Loop, RVV(kBf16Tiles)},
    Kernel{"rvv_bf16_staged", RVVGEMM_BF16, kStaged, kF32Loop, RVV(kF32Tiles), RVV(unpack_bf16), 4},
    Kernel{"rvv_bf16_plain", RVVGEMM_BF16, kPlain, kPlainFloatLoop, RVV(kPlainBf16Tiles), nullptr,
           0, kBf16},
    Kernel{"rvv_bf16_widening",
           RVVGEMM_BF16,
           RVVGEMM_METHOD_WIDENING,
           kF16Loop,
           RVV(kBf16WideningTiles),
           nullptr,
           0,
           kBf16,
           {Feature::zvfbfwma}},
    Kernel{"rvv_fp16_direct", RVVGEMM_FP16, kDirect, kF16Loop, RVV(kF16Tiles), nullptr, 0, kFp16,
           kZvfh},
    Kernel{"rvv_fp16_direct", RVVGEMM_FP16, kDirect, kBf16Loop, RVV(kF16ConvertingTiles), nullptr,
           0, kAnyType, kZvfh},
    Kernel{"rvv_fp16_staged", RVVGEMM_FP16, kStaged, kF32Loop, RVV(kF32Tiles), RVV(unpack_zvfh), 4,
           kAnyType, kZvfh},
    Kernel{"rvv_fp16_staged", RVVGEMM_FP16, kStaged, kF32Loop, RVV(kF32Tiles), RVV(unpack_fp16), 4},
    Kernel{"rvv_fp16_plain", RVVGEMM_FP16, kPlain, kPlainFloatLoop, RVV(kPlainF16Tiles), nullptr, 0,
           kFp16, kZvfh},
    Kernel{"rvv_w8a8_direct", RVVGEMM_W8A8, kDirect, kI8Loop, RVV(kI8Tiles)},
    Kernel{"rvv_w8a8_staged", RVVGEMM_W8A8, kStaged, kI16Loop, RVV(kI16Tiles), RVV(unpack_int8), 2},
    Kernel{"rvv_w8a8_paired", RVVGEMM_W8A8, kPaired, kI8PairedLoop, RVV(kI8PairedTiles), nullptr, 0,
           kFloatTypes},
    Kernel{"rvv_w8a8_plain", RVVGEMM_W8A8, kPlain, kPlainI8Loop, RVV(kPlainI8Tiles)},
    Kernel{"rvv_w4a8_direct", RVVGEMM_W4A8, kDirect, kI4GroupedLoop, RVV(kI4GroupedTiles)},
    Kernel{"rvv_w4a8_staged", RVVGEMM_W4A8, kStaged, kI8GroupedLoop, RVV(kI8GroupedTiles),
           RVV(unpack_int4), 1},
    Kernel{"rvv_w4a8_plain", RVVGEMM_W4A8, kPlain, kPlainI4GroupedLoop, RVV(kPlainI4GroupedTiles)},
    Kernel{"rvv_w4a8_paired", RVVGEMM_W4A8, kPaired, kRowLoop<32>, RVV(kI4RowTiles)},
    slab_kernel("rvv_w4a8_slabs", RVVGEMM_W4A8, kSlabLoop, RVV(kSlab4Tiles), RVV(stage_w4a8), 1),
    Kernel{"rvv_w4a8_zp_paired", RVVGEMM_W4A8_ZP, kPaired, kRowLoop<32, Sums::i16, XSums::exact>,
           RVV(kZeroPointRowTiles)},
    slab_kernel("rvv_w4a8_zp_slabs", RVVGEMM_W4A8_ZP, kSlabLoop, RVV(kSlab5Tiles),
                RVV(stage_w4a8_zp), 1),
    Kernel{"rvv_q4_0_paired", RVVGEMM_Q4_0, kPaired, kRowLoop<32>, RVV(kQ40ZvfhRowTiles), nullptr,
           0, kAnyType, kZvfh},
    Kernel{"rvv_q4_0_paired", RVVGEMM_Q4_0, kPaired, kRowLoop<32>, RVV(kQ40RowTiles)},
    slab_kernel("rvv_q4_0_slabs", RVVGEMM_Q4_0, kSlabLoop, RVV(kSlab4Tiles), RVV(stage_q4_0), 1),
    Kernel{"rvv_q8_0_paired", RVVGEMM_Q8_0, kPaired, kRowLoop<32, Sums::f32>, RVV(kQ80ZvfhRowTiles),
           nullptr, 0, kAnyType, kZvfh},
    Kernel{"rvv_q8_0_paired", RVVGEMM_Q8_0, kPaired, kRowLoop<32, Sums::f32>, RVV(kQ80RowTiles)},
    slab_kernel("rvv_q8_0_slabs", RVVGEMM_Q8_0, kByteSlabLoop, RVV(kSlab8Tiles), RVV(stage_q8_0),
                2),
    Kernel{"rvv_q5_0_paired", RVVGEMM_Q5_0, kPaired, kRowLoop<32>, RVV(kQ50ZvfhRowTiles), nullptr,
           0, kAnyType, kZvfh},
    Kernel{"rvv_q5_0_paired", RVVGEMM_Q5_0, kPaired, kRowLoop<32>, RVV(kQ50RowTiles)},
    slab_kernel("rvv_q5_0_slabs", RVVGEMM_Q5_0, kSlabLoop, RVV(kSlab5Tiles), RVV(stage_q5_0), 1),
    Kernel{"rvv_q4_k_paired", RVVGEMM_Q4_K, kPaired, kRowLoop<256, Sums::i16, XSums::exact>,
           RVV(kQ4kRowTiles)},
    slab_kernel("rvv_q4_k_slabs", RVVGEMM_Q4_K, kMinsSlabLoop, RVV(kSlab4MinsTiles),
                RVV(stage_q4_k), 1),
    Kernel{"rvv_q6_k_paired", RVVGEMM_Q6_K, kPaired, kRowLoop<256>, RVV(kQ6kRowTiles)},
    slab_kernel("rvv_q6_k_slabs", RVVGEMM_Q6_K, kSlabLoop, RVV(kSlab6Tiles), RVV(stage_q6_k), 1),
};

}  // namespace

// A staged block is written as well as read, and on a K1 streaming weights keep pushing it out to
// DRAM, so it is kept small. No one has measured prefetch.r on a board, so tuning there decides.
constinit const Backend kBackend{"rvv", {Feature::rvv}, kKernels, RVV(kSharedRoutines), 8, 4, 8, 0};

}  // namespace rvvgemm::rvv
