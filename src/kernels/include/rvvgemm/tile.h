// The contract for a tile of your own. examples/my_tile.cpp is a whole one. block_tile.h has the
// contract for GGUF's formats, and tile_asm.h says how to write either in assembly.
//
// A tile is the innermost loop of a matrix product. For r < Rows and c < columns, it computes
//
//   sums[r * sums_stride + c] = start[r * start_stride + c]
//                               + the sum over i < k of x[i * Rows + r] * w[i * w_stride + c]
//
// It reads and writes nothing else, keeps no state and starts no thread. The library does the rest:
// packing, blocking, threads, quantising the activations, scales, bias and the output's type.
//
//   using Call = rvvgemm::TileCall<RVVGEMM_FP32>;
//   template <int Rows> void tile(const Call& call) { ... }
//   RVVGEMM_TILE(tile, 6, 4);  // up to 6 rows, by the channels of LMUL 4
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "rvvgemm.h"

namespace rvvgemm {

// Strides count elements. Pointers are aligned to their element, and no further.
template <class Activation, class Weight, class Sum>
struct TileOperands {
  const Activation* x;
  const Weight* w;
  std::size_t w_stride;
  std::size_t k;        // at least 1, and a multiple of nothing
  std::size_t columns;  // 1 to LMUL * VLEN / 32; without RVV, VLEN counts as 256
  const Sum* start;     // may be `sums` itself, or one row of zeros with a stride of 0
  std::size_t start_stride;
  Sum* sums;
  std::size_t sums_stride;
};

// The dtypes that a tile can have. Activations are floats, unless they are named or the dtype is
// W8A8.
template <rvvgemm_dtype Dtype, class Activation = void>
struct TileCall;
template <>
struct TileCall<RVVGEMM_FP32> : TileOperands<float, float, float> {};
template <>  // a weight is the upper half of a float's bits
struct TileCall<RVVGEMM_BF16> : TileOperands<float, std::uint16_t, float> {};
template <>  // activations are within +-127
struct TileCall<RVVGEMM_W8A8> : TileOperands<std::int8_t, std::int8_t, std::int32_t> {};
#if defined(__FLT16_MAX__)
template <>
struct TileCall<RVVGEMM_FP16> : TileOperands<float, _Float16, float> {};
template <>  // it runs only when the activations are FP16
struct TileCall<RVVGEMM_FP16, _Float16> : TileOperands<_Float16, _Float16, float> {};
#endif

struct SlabFormat;

// What RVVGEMM_TILE makes of a tile, for the library. tile_asm.h has the same layouts.
namespace user {

enum class Form : std::int32_t { plain, halves, blocks, unit };  // NOLINT(performance-enum-size)

struct Operands {
  TileOperands<void, void, void> common;
  const float* x_scales;
  std::size_t last;
  const SlabFormat* format;
};

struct Tile {
  rvvgemm_dtype dtype;
  Form form;
  std::int32_t rows;
  std::int32_t lmul;
  const char* dtype_name;                        // from assembly, in place of `dtype`
  std::array<void (*)(const Operands&), 8> run;  // by rows - 1
};

template <class Activation, class Weight, class Sum>
[[gnu::always_inline]] inline void fill_common(TileOperands<Activation, Weight, Sum>& typed,
                                               const TileOperands<void, void, void>& given) {
  typed = {static_cast<const Activation*>(given.x),
           static_cast<const Weight*>(given.w),
           given.w_stride,
           given.k,
           given.columns,
           static_cast<const Sum*>(given.start),
           given.start_stride,
           static_cast<Sum*>(given.sums),
           given.sums_stride};
}

template <class Call>
struct Kind;

template <rvvgemm_dtype Dtype, class Activation>
struct Kind<TileCall<Dtype, Activation>> {
  using Call = TileCall<Dtype, Activation>;
  static constexpr rvvgemm_dtype kDtype = Dtype;
  static constexpr Form kForm = sizeof(*Call::x) == 2 ? Form::halves : Form::plain;

  [[gnu::always_inline]] static void fill(Call& call, const Operands& given) {
    fill_common(call, given.common);
  }
};

template <class Call, void (*Function)(const Call&)>
[[gnu::flatten]] void run(const Operands& given) {
  Call call{};
  Kind<Call>::fill(call, given);
  Function(call);
}

template <int Lmul, class Functions, class Call, int... Index>
consteval Tile describe(void (* /*of_one_row*/)(const Call&),
                        std::integer_sequence<int, Index...> /*rows*/) {
  static_assert(sizeof...(Index) >= 1 && sizeof...(Index) <= 8, "a tile has 1 to 8 rows");
  static_assert(Lmul == 2 || Lmul == 4 || Lmul == 8, "a tile's LMUL is 2, 4 or 8");
  return {Kind<Call>::kDtype,
          Kind<Call>::kForm,
          sizeof...(Index),
          Lmul,
          nullptr,
          {run<Call, Functions::template kOfRows<Index + 1>>...}};
}

}  // namespace user
}  // namespace rvvgemm

extern "C" const rvvgemm::user::Tile rvvgemm_user_tile;

// Once, at the end of the file. `function<Rows>` is made for 1 to `rows`, for what is left of a
// batch.
#define RVVGEMM_TILE(function, rows, lmul)                                                    \
  namespace {                                                                                 \
  struct RvvgemmFunctions {                                                                   \
    template <int Rows>                                                                       \
    static constexpr auto kOfRows = &function<Rows>; /* NOLINT(bugprone-macro-parentheses) */ \
  };                                                                                          \
  }                                                                                           \
  extern "C" constinit const rvvgemm::user::Tile rvvgemm_user_tile =                          \
      rvvgemm::user::describe<(lmul), RvvgemmFunctions>(RvvgemmFunctions::kOfRows<1>,         \
                                                        std::make_integer_sequence<int, (rows)>())
