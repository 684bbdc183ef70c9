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

// Kernel::repeats, by the bits of a level: as many rows as eight X60 cores can decode in about the
// time that their bus takes to bring the weights. A codebook is as dear as the narrowest levels.
constexpr std::array kRepeats{0, 0, 3, 2, 6, 4, 6, 0, 11};

// The paired loop needs activations within +-127, so it takes only those that it quantises itself.
constexpr auto kOwnKernels = std::to_array<Kernel>({
    {.dtype = RVVGEMM_FP32, .method = kDirect, .loop = kF32Loop, .tiles = RVV(kF32Tiles)},
    {.dtype = RVVGEMM_FP32,
     .method = kStaged,
     .loop = kF32Loop,
     .tiles = RVV(kF32Tiles),
     .unpack = RVV(unpack_fp32),
     .staged_bytes = 4},
    {.dtype = RVVGEMM_FP32,
     .method = kPlain,
     .loop = kPlainFloatLoop,
     .tiles = RVV(kPlainF32Tiles),
     .x_types = kFp32},
    {.dtype = RVVGEMM_BF16, .method = kDirect, .loop = kBf16Loop, .tiles = RVV(kBf16Tiles)},
    {.dtype = RVVGEMM_BF16,
     .method = kStaged,
     .loop = kF32Loop,
     .tiles = RVV(kF32Tiles),
     .unpack = RVV(unpack_bf16),
     .staged_bytes = 4},
    {.dtype = RVVGEMM_BF16,
     .method = kPlain,
     .loop = kPlainFloatLoop,
     .tiles = RVV(kPlainBf16Tiles),
     .x_types = kBf16},
    {.dtype = RVVGEMM_BF16,
     .method = RVVGEMM_METHOD_WIDENING,
     .loop = kF16Loop,
     .tiles = RVV(kBf16WideningTiles),
     .x_types = kBf16,
     .needs = {Feature::zvfbfwma}},
    {.dtype = RVVGEMM_FP16,
     .method = kDirect,
     .loop = kF16Loop,
     .tiles = RVV(kF16Tiles),
     .x_types = kFp16,
     .needs = kZvfh},
    {.dtype = RVVGEMM_FP16,
     .method = kDirect,
     .loop = kBf16Loop,
     .tiles = RVV(kF16ConvertingTiles),
     .needs = kZvfh},
    {.dtype = RVVGEMM_FP16,
     .method = kStaged,
     .loop = kF32Loop,
     .tiles = RVV(kF32Tiles),
     .unpack = RVV(unpack_zvfh),
     .staged_bytes = 4,
     .needs = kZvfh},
    {.dtype = RVVGEMM_FP16,
     .method = kStaged,
     .loop = kF32Loop,
     .tiles = RVV(kF32Tiles),
     .unpack = RVV(unpack_fp16),
     .staged_bytes = 4},
    {.dtype = RVVGEMM_FP16,
     .method = kPlain,
     .loop = kPlainFloatLoop,
     .tiles = RVV(kPlainF16Tiles),
     .x_types = kFp16,
     .needs = kZvfh},
    {.dtype = RVVGEMM_W8A8, .method = kDirect, .loop = kI8Loop, .tiles = RVV(kI8Tiles)},
    {.dtype = RVVGEMM_W8A8,
     .method = kStaged,
     .loop = kI16Loop,
     .tiles = RVV(kI16Tiles),
     .unpack = RVV(unpack_int8),
     .staged_bytes = 2},
    {.dtype = RVVGEMM_W8A8,
     .method = kPaired,
     .loop = kI8PairedLoop,
     .tiles = RVV(kI8PairedTiles),
     .x_types = kFloatTypes,
     .repeats = kRepeats[8]},
    {.dtype = RVVGEMM_W8A8, .method = kPlain, .loop = kPlainI8Loop, .tiles = RVV(kPlainI8Tiles)},
    {.dtype = RVVGEMM_W4A8,
     .method = kDirect,
     .loop = kI4GroupedLoop,
     .tiles = RVV(kI4GroupedTiles)},
    {.dtype = RVVGEMM_W4A8,
     .method = kStaged,
     .loop = kI8GroupedLoop,
     .tiles = RVV(kI8GroupedTiles),
     .unpack = RVV(unpack_int4),
     .staged_bytes = 1},
    {.dtype = RVVGEMM_W4A8,
     .method = kPlain,
     .loop = kPlainI4GroupedLoop,
     .tiles = RVV(kPlainI4GroupedTiles)},
    {.dtype = RVVGEMM_W4A8,
     .method = kPaired,
     .loop = kRowLoop<32>,
     .tiles = RVV(kI4RowTiles),
     .repeats = kRepeats[4]},
    kW4a8OnSlabs,
    {.dtype = RVVGEMM_W4A8_ZP,
     .method = kPaired,
     .loop = kRowLoop<32, Sums::i16, XSums::exact>,
     .tiles = RVV(kZeroPointRowTiles),
     .repeats = kRepeats[4]},
    kZeroPointsOnSlabs,
});

template <bool Zvfh>
constexpr auto kBlockRows = by_block<Kernel>([]<class Block>(Block) {
  using Rows [[maybe_unused]] = BlockRows<kShardOf<Block>>;
  return Kernel{.dtype = Block::kId,
                .method = kPaired,
                .loop = kRowLoopOf<Block>,
                .tiles = RVV((Zvfh ? Rows::kZvfhTiles : Rows::kTiles)[block_index(Block::kId)]),
                .needs = Zvfh ? kZvfh : Features(),
                .repeats = kRepeats[Block::kHasCodebook ? 2 : Block::kWidth]};
});

constexpr auto kKernels =
    joined(kOwnKernels, kBlockRows<true>, kBlockRows<false>,
           by_block<Kernel>([]<class Block>(Block) { return kBlockOnSlabs<Block>; }));

}  // namespace

// A staged block is written as well as read, and where L2 evicts at random, streaming weights keep
// pushing it out to DRAM. So it is kept small. No one has measured prefetch.r on a board, so tuning
// there decides.
constinit const Backend kBackend{.name = "rvv",
                                 .prefix = "rvv",
                                 .needs = {Feature::rvv},
                                 .kernels = kKernels,
                                 .routines = RVV(kSharedRoutines),
                                 .two_streams = false,
                                 .staged_blocks_in_l1 = 4,
                                 .unroll = 8,
                                 .prefetch = 0};

}  // namespace rvvgemm::rvv
