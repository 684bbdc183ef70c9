// A kernel is a row of data, and a back end is a list of rows. Validation, `default`, the search,
// the simulator and the tests of a tile's edges all read them.
#pragma once

#include "backend/routines.h"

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
  Operand operand;
  Sums sums;
  std::size_t kr;                     // values of k in a step
  std::array<int, kLmuls.size()> mr;  // the most, by LMUL; 0 where there is no such tile
  int max_unroll;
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

// What a worker runs in place of a kernel's own routines, if it has the matrix unit.
struct MatrixRoutines {
  StageFn stage = nullptr;  // into slabs of int8
  const TileTable* tiles = nullptr;
  // About how many times as fast they are on a whole board. Both kinds of core wait as long for
  // their caches, so this is well below the ratio of their instructions.
  std::size_t lead = 0;
  std::size_t part_n = 0;  // a tile goes through its activations once for each so many channels
};

// One way to run one format. Its routines are null in a build for another processor, which can
// still plan for it.
struct Kernel {
  const char* name;
  rvvgemm_dtype dtype;
  rvvgemm_method method;
  Loop loop;
  const TileTable* tiles;
  UnpackFn unpack = nullptr;     // if it is staged
  std::size_t staged_bytes = 0;  // of one weight as staged in L1
  Types x_types = kAnyType;
  Features needs = {};      // beyond those of its back end
  StageFn stage = nullptr;  // in place of `unpack`, if it reads slabs
  MatrixRoutines matrix = {};

  [[nodiscard]] constexpr bool reads_slabs() const {
    return staged_bytes != 0 && loop.kr == kSlabK;
  }
  [[nodiscard]] constexpr bool uses_matrix_unit() const { return matrix.lead != 0; }
};

constexpr Kernel slab_kernel(const char* name, rvvgemm_dtype dtype, const Loop& loop,
                             const TileTable* tiles, StageFn stage, std::size_t level_bytes) {
  return {name, dtype, RVVGEMM_METHOD_SLABS, loop, tiles, nullptr, level_bytes, kAnyType,
          {},   stage};
}

struct Backend {
  const char* name;
  Features needs;
  std::span<const Kernel> kernels;  // the first that suits is taken
  const SharedRoutines* routines;

  // For `default`.
  int byte_panel_lmul;      // the width of a panel whose blocks are single bytes; others get LMUL 4
  int staged_blocks_in_l1;  // one such share of L1 is a staged block; others take half
  int unroll;
  int prefetch;  // where blocks are reused, or their planes are read out of order
};

}  // namespace rvvgemm
