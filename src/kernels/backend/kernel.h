// A kernel is a row of data, and a back end is a list of rows. Validation, `default`, the search,
// the simulator and the tests of a tile's edges all read them.
#pragma once

#include "backend/routines.h"
#include "rvvgemm/block_tile.h"

namespace rvvgemm {

// Indexed by rvvgemm_method.
inline constexpr std::array kMethodNames{"direct", "staged", "paired",   "plain",
                                         "slabs",  "matrix", "widening", "user"};

enum class Sums : std::uint8_t {
  f32,
  i32,  // exact, and scaled by the finish routine
  i16,  // in the loop, which is twice as fast; the tile itself scales them into FP32
};

// The sizes in which one inner loop comes. A tile is `mr` rows by `nr` = LMUL * VLEN / 32 channels.
struct Loop {
  Operand operand = Operand::f32;
  Sums sums = Sums::f32;
  std::size_t kr = 1;                      // values of k in a step
  std::array<int, kLmuls.size()> mr = {};  // the most, by LMUL; 0 where there is no such tile
  int max_unroll = 1;
  bool twin = false;  // has a 1x8v tile that spans two panels
  XSums x_sums = XSums::none;

  // 0 if `lmul` is not one of kLmuls.
  [[nodiscard]] constexpr int max_rows(int lmul) const {
    for (std::size_t i = 0; i < kLmuls.size(); ++i) {
      if (kLmuls[i] == lmul) {
        return mr[i];
      }
    }
    return 0;
  }

  [[nodiscard]] constexpr std::size_t operand_bytes() const {
    constexpr std::array<std::size_t, 6> kBytes{0, 4, 2, 2, 1, 1};
    return kBytes[static_cast<std::size_t>(operand)];
  }

  // Activations are packed in cells of consecutive k, so that one strided store moves up to 8
  // bytes. An iteration of the loop must cover whole cells.
  [[nodiscard]] constexpr std::size_t cell_elements(int unroll) const {
    return operand == Operand::in_place
               ? 1
               : std::min(kr * static_cast<std::size_t>(unroll), 8 / operand_bytes());
  }
};

// What a worker runs in place of a kernel's own routines, if its class of cores has the unit that
// they need. Both kinds of routine give the same bits. Its slabs hold single bytes, and between K
// tiles it keeps the sums of kMaxTileRows rows for each tile.
struct Variant {
  Features unit = {};
  StageFn stage = nullptr;
  const TileTable* tiles = nullptr;
  // About how many times as fast it is on a whole board. Both kinds of core wait as long for their
  // caches, so this is well below the ratio of their instructions.
  std::size_t lead = 0;
  int least_rows = 0;           // for `default`: with fewer, its staging costs more than it saves
  int staged_blocks_in_l1 = 0;  // as in Backend
  std::size_t part_n = 0;  // a tile goes through its activations once for each so many channels
  double (*peak)(std::size_t rounds) = nullptr;  // as Probes::multiply
  SlabFormat slabs = {};
};

// One way to run one format. Its routines are null in a build for another processor, which can
// still plan for it.
struct Kernel {
  rvvgemm_dtype dtype = 0;
  rvvgemm_method method = 0;
  Loop loop = {};
  const TileTable* tiles = nullptr;
  UnpackFn unpack = nullptr;     // if it is staged
  StageFn stage = nullptr;       // in place of `unpack`, if it reads slabs
  std::size_t staged_bytes = 0;  // of one weight as staged in L1
  Types x_types = kAnyType;
  Features needs = {};  // beyond those of its back end
  Variant variant = {};

  // For `default`, of a tile for one row. Up to so many rows it runs once for each, on a block in
  // L1. It then reads memory more evenly than a kernel that stages the block first.
  int repeats = 0;

  SlabFormat slabs = {};  // if a user's tile can read them, which it can for GGUF's formats on RVV

  [[nodiscard]] constexpr bool reads_slabs() const {
    return staged_bytes != 0 && loop.kr == kSlabK;
  }
  [[nodiscard]] constexpr bool has_variant() const { return variant.lead != 0; }
};

// One list of rows from several.
template <std::size_t... Sizes>
constexpr auto joined(const std::array<Kernel, Sizes>&... lists) {
  std::array<Kernel, (Sizes + ...)> all{};
  auto next = all.begin();
  ((next = std::copy(lists.begin(), lists.end(), next)), ...);
  return all;
}

// One without routines only adds rows to another.
struct Backend {
  const char* name = nullptr;
  const char* prefix;  // of its kernels' names
  Features needs;
  std::span<const Kernel> kernels;  // the first that suits is taken
  const SharedRoutines* routines = nullptr;

  // For `default`.
  bool two_streams = false;     // memory gives two panels at once as fast as one
  int staged_blocks_in_l1 = 0;  // one such share of L1 is a staged block; others take half
  int unroll = 0;
  int prefetch = 0;  // where blocks are reused, or their planes are read out of order
};

}  // namespace rvvgemm
