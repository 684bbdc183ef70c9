// The portable tiles. There is one loop, on FP32 vectors: staged integers are
// floats too, and their sums are exact as long as they stay within 2^24.
#pragma once

#include <cstdint>

#include "backend/tile_table.h"
#include "portable/elements.h"

namespace rvvgemm::portable {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

// NOLINTBEGIN(modernize-avoid-c-arrays): an instance of std::array would be shared between builds.

// AVX2 has 16 registers, and these loops load nothing ahead.
inline constexpr Loop kFloatLoop{
    .operand = Operand::f32, .sums = Sums::f32, .mr = {6, 3, 1}, .max_unroll = 8, .twin = true};
inline constexpr Loop kIntegerLoop{
    .operand = Operand::f32, .sums = Sums::i32, .mr = {6, 3, 1}, .max_unroll = 8};
inline constexpr Loop kGroupedLoop{
    .operand = Operand::f32, .sums = Sums::f32, .mr = {6, 3, 1}, .max_unroll = 8};

inline constexpr size_t kLanes = 8;
inline constexpr size_t kMostSums = size_t{kMaxTileRows} * 8 * kLanes;
inline constexpr size_t kExactK = 1024;  // 128 * 128 * 1024 = 2^24
alignas(kCacheLine) inline constexpr float kNoSums[8 * kLanes]{};

constexpr size_t cell_of(int unroll) { return unroll > 1 ? 2 : 1; }
static_assert(cell_of(8) == kFloatLoop.cell_elements(8));

// Any rows and columns, with the steps of the vector loop.
[[gnu::noinline]] inline void multiply_any(const TileArgs& args, size_t rows, size_t cell) {
  const auto* const x = reinterpret_cast<const float*>(args.x);
  for (size_t row = 0; row < rows; ++row) {
    float sums[8 * kLanes];
    __builtin_memcpy(sums, args.start + row * args.start_stride, args.columns * sizeof(float));
    for (size_t k = 0; k < args.k; ++k) {
      const float value = x[(k / cell * rows + row) * cell + k % cell];
      const auto* const w = reinterpret_cast<const float*>(args.w + k * args.w_stride);
      for (size_t column = 0; column < args.columns; ++column) {
#if defined(__AVX2__)
        sums[column] = __builtin_fmaf(value, w[column], sums[column]);
#else
        sums[column] += value * w[column];
#endif
      }
    }
    __builtin_memcpy(args.sums + row * args.sums_stride, sums, args.columns * sizeof(float));
  }
}

inline void prefetch_burst(Prefetch& lines, size_t twin_offset) {
  for (size_t done = 0; lines.begin < lines.end && done < lines.burst; done += kCacheLine) {
    __builtin_prefetch(lines.begin);
    if (twin_offset != 0) {
      __builtin_prefetch(lines.begin + twin_offset);
    }
    lines.begin += kCacheLine;
  }
}

#if defined(__AVX2__)
using Floats = float __attribute__((vector_size(32), aligned(4), may_alias));

struct FloatTiles {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    if (args.columns == Lmul * kLanes) {
      multiply<Rows, Lmul, Unroll, false>(args);
    } else {
      multiply_any(args, Rows, cell_of(Unroll));
    }
  }

  // Two streams of weights get about a quarter more from memory than one.
  template <int Unroll>
  static void run_twin(const TileArgs& args) {
    multiply<1, 8, Unroll, true>(args);
  }

  template <int Rows, int Lmul, int Unroll, bool Twin>
  static void multiply(const TileArgs& args) {
    constexpr size_t kCell = cell_of(Unroll);
    constexpr size_t kInPanel = Twin ? Lmul / 2 : Lmul;
    const size_t twin_offset = Twin ? args.twin_offset : 0;
    // One flat loop over the sums: the compiler keeps them in registers once it is unrolled.
    Floats sums[Rows * Lmul];
#pragma GCC unroll 16
    for (size_t i = 0; i < size_t{Rows} * Lmul; ++i) {
      sums[i] =
          reinterpret_cast<const Floats*>(args.start + i / Lmul * args.start_stride)[i % Lmul];
    }
    const auto* x = reinterpret_cast<const float*>(args.x);
    const std::byte* w = args.w;
    const size_t w_stride = args.w_stride;
    const auto step = [&](size_t k) __attribute__((always_inline)) {
#pragma GCC unroll 16
      for (size_t i = 0; i < size_t{Rows} * Lmul; ++i) {
        const float value = x[(k / kCell * Rows + i / Lmul) * kCell + k % kCell];
        sums[i] = _mm256_fmadd_ps(
            _mm256_set1_ps(value),
            reinterpret_cast<const Floats*>(w + i % Lmul / kInPanel * twin_offset)[i % kInPanel],
            sums[i]);
      }
      w += w_stride;
    };
    Prefetch lines = args.prefetch;
    size_t left = args.k;
    for (; left >= Unroll; left -= Unroll, x += size_t{Unroll} * Rows) {
      prefetch_burst(lines, twin_offset);
#pragma GCC unroll 8
      for (size_t k = 0; k < Unroll; ++k) {
        step(k);
      }
    }
#pragma GCC unroll 1
    for (size_t k = 0; k < left; ++k) {
      step(k);
    }
    std::byte* const out = args.sums;
    const size_t out_stride = args.sums_stride;
#pragma GCC unroll 16
    for (size_t i = 0; i < size_t{Rows} * Lmul; ++i) {
      reinterpret_cast<Floats*>(out + i / Lmul * out_stride)[i % Lmul] = sums[i];
    }
  }
};
#else
// Without a known vector unit there is no register file to fit, so the compiler unrolls freely.
struct FloatTiles {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    Prefetch lines{args.prefetch.begin, args.prefetch.end, SIZE_MAX};
    prefetch_burst(lines, args.twin_offset);
    multiply_any(args, Rows, cell_of(Unroll));
  }

  template <int Unroll>
  static void run_twin(const TileArgs& args) {
    TileArgs half = args;
    half.columns = 4 * kLanes;
    run<1, 4, Unroll>(half);
    half.w += args.twin_offset;
    half.start += half.columns * sizeof(float);
    half.sums += half.columns * sizeof(float);
    multiply_any(half, 1, cell_of(Unroll));
  }
};
#endif

// Runs `tile` on `run` values of k at a time, and adds term(exact sum, row, column, index of the
// run) to the sums.
template <class Sum, class Term>
void add_runs(const TileArgs& args, TileFn tile, size_t rows, size_t run, const Term& term) {
  float exact[kMostSums];
  TileArgs part = args;
  part.start = reinterpret_cast<const std::byte*>(kNoSums);
  part.start_stride = 0;
  part.sums = reinterpret_cast<std::byte*>(exact);
  part.sums_stride = args.columns * sizeof(float);
  for (size_t k = 0, index = 0; k < args.k; k += run, ++index) {
    part.x = args.x + k * rows * sizeof(float);
    part.w = args.w + k * args.w_stride;
    part.k = least(run, args.k - k);
    tile(part);
    part.prefetch = {};
    for (size_t row = 0; row < rows; ++row) {
      auto* const sums = reinterpret_cast<Sum*>(args.sums + row * args.sums_stride);
      const auto* const before =
          k == 0 ? reinterpret_cast<const Sum*>(args.start + row * args.start_stride) : sums;
      for (size_t column = 0; column < args.columns; ++column) {
        sums[column] =
            before[column] + term(exact[row * args.columns + column], row, column, index);
      }
    }
  }
}

[[gnu::noinline]] inline void multiply_integers(const TileArgs& args, TileFn tile, size_t rows) {
  add_runs<std::int32_t>(args, tile, rows, kExactK, [](float sum, size_t, size_t, size_t) {
    return static_cast<std::int32_t>(sum);
  });
}

[[gnu::noinline]] inline void multiply_groups(const TileArgs& args, TileFn tile, size_t rows) {
  add_runs<float>(args, tile, rows, args.group_size,
                  [&args, rows](float sum, size_t row, size_t column, size_t group) {
                    return sum * args.w_scales.of(group)[column] *
                           args.x_scales[group * rows + row];
                  });
}

template <auto Multiply>
struct QuantizedTiles {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    Multiply(args, FloatTiles::run<Rows, Lmul, Unroll>, Rows);
  }
};

inline constexpr TileTable kFloatTiles = TileTableOf<kFloatLoop, FloatTiles>::make();
inline constexpr TileTable kIntegerTiles =
    TileTableOf<kIntegerLoop, QuantizedTiles<multiply_integers>>::make();
inline constexpr TileTable kGroupedTiles =
    TileTableOf<kGroupedLoop, QuantizedTiles<multiply_groups>>::make();

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace
}  // namespace rvvgemm::portable
