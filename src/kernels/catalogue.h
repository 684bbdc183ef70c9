// Every kernel that exists, as data. The back ends instantiate their tiles from these lists, and
// validation, the search and the tests read them. A new tile is a changed number or a new row here.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "dtype.h"
#include "target.h"

namespace rvvgemm {

inline constexpr std::array kLmuls{2, 4, 8};
inline constexpr std::array kUnrolls{1, 2, 4, 8};
inline constexpr int kMaxTileRows = 8;

// The form in which a tile reads its activations.
enum class Operand : std::uint8_t { in_place, f32, f16, i16, i8, u8 };

constexpr std::size_t operand_bytes(Operand operand) {
  constexpr std::array<std::size_t, 6> kBytes{0, 4, 2, 2, 1, 1};
  return kBytes[static_cast<std::size_t>(operand)];
}

// A tile's inner loop, named for the weights that it reads.
enum class Loop : std::uint8_t {
  f32,
  bf16,
  f16,
  i8,
  i16,
  i8_paired,
  i4_grouped,
  i8_grouped,
  plain_f32,
  plain_bf16,
  plain_f16,
  plain_i8,
  plain_i4_grouped,
  portable_f32,
  portable_integer,
  portable_grouped,
};

struct LoopInfo {
  Operand operand;
  std::size_t k_per_step;
  std::array<int, kLmuls.size()> max_rows;  // by LMUL; 0 where there is no such tile
  int max_unroll;
  bool twin = false;  // has a 1x8v tile that spans two panels
};

// The rows are what 32 registers hold beside the weights of this step and the next. For example,
// FP32 at LMUL 4: 6 x 4 for sums and 2 x 4 for weights. FP16 weights take half, so 7 rows fit.
// AVX2 has 16 registers, and the portable loops no look-ahead.
inline constexpr std::array kLoops{
    LoopInfo{Operand::f32, 1, {8, 6, 2}, 8, true},  // f32
    LoopInfo{Operand::f32, 1, {0, 6, 2}, 8, true},  // bf16
    LoopInfo{Operand::f16, 1, {8, 7, 3}, 8, true},  // f16
    LoopInfo{Operand::i16, 1, {0, 7, 3}, 8},        // i8
    LoopInfo{Operand::i16, 1, {0, 7, 3}, 8},        // i16
    LoopInfo{Operand::i8, 2, {0, 1, 1}, 8},         // i8_paired
    LoopInfo{Operand::i8, 2, {0, 4, 6}, 8},         // i4_grouped
    LoopInfo{Operand::i8, 1, {0, 7, 7}, 8},         // i8_grouped
    LoopInfo{Operand::in_place, 1, {0, 4, 1}, 4},   // plain_f32
    LoopInfo{Operand::in_place, 1, {0, 4, 1}, 4},   // plain_bf16
    LoopInfo{Operand::in_place, 1, {0, 4, 1}, 4},   // plain_f16
    LoopInfo{Operand::i16, 1, {0, 4, 1}, 4},        // plain_i8
    LoopInfo{Operand::i8, 2, {0, 4, 2}, 1},         // plain_i4_grouped
    LoopInfo{Operand::f32, 1, {6, 3, 1}, 8, true},  // portable_f32
    LoopInfo{Operand::f32, 1, {6, 3, 1}, 8},        // portable_integer
    LoopInfo{Operand::f32, 1, {6, 3, 1}, 8},        // portable_grouped
};

constexpr const LoopInfo& loop_info(Loop loop) { return kLoops[static_cast<std::size_t>(loop)]; }

// 0 if `lmul` is not one of kLmuls.
constexpr int max_rows(Loop loop, int lmul) {
  for (std::size_t i = 0; i < kLmuls.size(); ++i) {
    if (kLmuls[i] == lmul) {
      return loop_info(loop).max_rows[i];
    }
  }
  return 0;
}

// What a family asks of the activations.
enum class Takes : std::uint8_t {
  any,
  own_type,  // the weight's
  floats,    // it quantises them itself, so they stay within +-127
};

// One way to run one dtype.
struct Family {
  rvvgemm_dtype dtype;
  rvvgemm_method method;
  Loop loop;
  std::size_t staged_bytes = 0;  // of one weight as staged in L1
  Takes takes = Takes::any;
  bool needs_zvfh = false;
};

inline constexpr std::array kRvvFamilies{
    Family{RVVGEMM_FP32, RVVGEMM_METHOD_DIRECT, Loop::f32},
    Family{RVVGEMM_FP32, RVVGEMM_METHOD_STAGED, Loop::f32, 4},
    Family{RVVGEMM_FP32, RVVGEMM_METHOD_PLAIN, Loop::plain_f32, 0, Takes::own_type},
    Family{RVVGEMM_BF16, RVVGEMM_METHOD_DIRECT, Loop::bf16},
    Family{RVVGEMM_BF16, RVVGEMM_METHOD_STAGED, Loop::f32, 4},
    Family{RVVGEMM_BF16, RVVGEMM_METHOD_PLAIN, Loop::plain_bf16, 0, Takes::own_type},
    Family{RVVGEMM_FP16, RVVGEMM_METHOD_DIRECT, Loop::f16, 0, Takes::own_type, true},
    Family{RVVGEMM_FP16, RVVGEMM_METHOD_STAGED, Loop::f32, 4},
    Family{RVVGEMM_FP16, RVVGEMM_METHOD_PLAIN, Loop::plain_f16, 0, Takes::own_type, true},
    Family{RVVGEMM_W8A8, RVVGEMM_METHOD_DIRECT, Loop::i8},
    Family{RVVGEMM_W8A8, RVVGEMM_METHOD_STAGED, Loop::i16, 2},
    Family{RVVGEMM_W8A8, RVVGEMM_METHOD_PAIRED, Loop::i8_paired, 0, Takes::floats},
    Family{RVVGEMM_W8A8, RVVGEMM_METHOD_PLAIN, Loop::plain_i8},
    Family{RVVGEMM_W4A8, RVVGEMM_METHOD_DIRECT, Loop::i4_grouped},
    Family{RVVGEMM_W4A8, RVVGEMM_METHOD_STAGED, Loop::i8_grouped, 1},
    Family{RVVGEMM_W4A8, RVVGEMM_METHOD_PLAIN, Loop::plain_i4_grouped},
};

inline constexpr std::array kPortableFamilies{
    Family{RVVGEMM_FP32, RVVGEMM_METHOD_DIRECT, Loop::portable_f32},
    Family{RVVGEMM_FP32, RVVGEMM_METHOD_STAGED, Loop::portable_f32, 4},
    Family{RVVGEMM_BF16, RVVGEMM_METHOD_STAGED, Loop::portable_f32, 4},
    Family{RVVGEMM_FP16, RVVGEMM_METHOD_STAGED, Loop::portable_f32, 4},
    Family{RVVGEMM_W8A8, RVVGEMM_METHOD_STAGED, Loop::portable_integer, 4},
    Family{RVVGEMM_W4A8, RVVGEMM_METHOD_STAGED, Loop::portable_grouped, 4},
};

constexpr std::span<const Family> families(const Target& target) {
  return target.rvv() ? std::span<const Family>(kRvvFamilies) : kPortableFamilies;
}

// Null if this target cannot run `dtype` by `method` on such activations.
constexpr const Family* find_family(const Target& target, rvvgemm_dtype dtype,
                                    rvvgemm_method method, rvvgemm_type x_type) {
  for (const Family& family : families(target)) {
    if (family.dtype == dtype && family.method == method) {
      const bool suits = family.takes == Takes::any ||
                         (family.takes == Takes::floats && is_floating(x_type)) ||
                         x_type == dtype_info(dtype).stored;
      return suits && (target.zvfh || !family.needs_zvfh) ? &family : nullptr;
    }
  }
  return nullptr;
}

// Activations are packed in cells of consecutive k, so that one strided store moves up to 8 bytes.
// An iteration of the tile's loop must cover whole cells.
constexpr std::size_t cell_elements(Loop loop, int unroll) {
  const LoopInfo& info = loop_info(loop);
  if (info.operand == Operand::in_place) {
    return 1;
  }
  const std::size_t iteration = info.k_per_step * static_cast<std::size_t>(unroll);
  const std::size_t most = 8 / operand_bytes(info.operand);
  return iteration < most ? iteration : most;
}

}  // namespace rvvgemm
