// The portable routines around the tiles, as plain loops for the compiler to vectorise.
#pragma once

#include <cstdint>
#include <type_traits>

#include "backend/routines.h"
#include "portable/elements.h"

namespace rvvgemm::portable {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

template <class Format>
float activation(const PrepareArgs& args, size_t k) {
  const auto* const x = reinterpret_cast<const typename Format::Bits*>(args.x);
  return Format::widen(
      x[args.permutation == nullptr ? k : static_cast<size_t>(args.permutation[k])]);
}

// Stores convert(x[k]) for [begin, end), which starts on a cell.
template <class Format, class Out, class Convert>
void convert_run(const PrepareArgs& given, size_t begin, size_t end, const Convert& convert) {
  const PrepareArgs args = given;  // a copy, which no store can be thought to change
  const size_t cell = args.cell_bytes / sizeof(Out);
  for (size_t k = begin; k < end;) {
    const size_t stop = least(end, (k / args.kb + 1) * args.kb);
    std::byte* out =
        args.out + k / args.kb * args.kb_stride + k % args.kb / cell * args.cell_stride;
    for (; k < stop; out += args.cell_stride) {
      reinterpret_cast<Out*>(out)[0] = convert(activation<Format>(args, k++));
      if (cell == 2 && k < stop) {
        reinterpret_cast<Out*>(out)[1] = convert(activation<Format>(args, k++));
      }
    }
  }
}

template <class Format>
void prepare_widened(const PrepareArgs& args) {
  convert_run<Format, float>(args, 0, args.k, [](float value) { return value; });
}

inline void prepare_halves(const PrepareArgs& args) {
  convert_run<Fp16, std::uint16_t>(args, 0, args.k, Fp16::narrow);
}

template <class Format>
float largest_in(const PrepareArgs& args, size_t begin, size_t end) {
  size_t largest = 0;  // magnitudes order as their bits do, with NaN above all
  for (size_t k = begin; k < end; ++k) {
    const size_t size = bits_of(activation<Format>(args, k)) & 0x7fff'ffffU;
    largest = size > largest ? size : largest;
  }
  return float_of(static_cast<std::uint32_t>(largest));
}

template <class Format, class Out>
void prepare_quantized(const PrepareArgs& args) {
  const size_t group_size = args.group_size == 0 ? args.k : args.group_size;
  for (size_t begin = 0; begin < args.k; begin += group_size) {
    const size_t end = least(args.k, begin + group_size);
    float& scale = args.scales[begin / group_size * args.scales_pitch];
    if (args.row_scale != RowScale::apply) {
      const float largest = largest_in<Format>(args, begin, end);
      scale = scale_of(largest, args.floors);
    }
    if (args.row_scale == RowScale::find) {
      return;
    }
    convert_run<Format, Out>(
        args, begin, end, [inverse = inverse_of(scale, args.floors)](float value) {
          // Only the scale carries a NaN or an infinity on; the integers stay integers.
          const float scaled = value * inverse;
          const float level = __builtin_isnan(scaled) != 0 ? 0.0F : round_even(scaled);
          return static_cast<Out>(std::is_unsigned_v<Out> ? level + 128.0F : level);
        });
  }
}

// For the integer kernels, whose cells are 8 bytes and whose sums of X are scaled or in halves. A
// group goes through the stack, so that the loops over it can be vectorised.
template <class Format>
void prepare_int16(const PrepareArgs& given) {
  // NOLINTBEGIN(modernize-avoid-c-arrays)
  constexpr size_t kLongestGroup = 256;
  const PrepareArgs args = given;
  float* scales = args.scales;
  for (size_t begin = 0; begin < args.k; begin += args.group_size) {
    const size_t count = least(args.group_size, args.k - begin);
    const size_t padded = (count + kSlabK - 1) / kSlabK * kSlabK;
    float values[kLongestGroup];
    std::uint32_t largest = 0;  // see largest_in
    for (size_t i = 0; i < count; ++i) {
      values[i] = activation<Format>(args, begin + i);
      const std::uint32_t size = bits_of(values[i]) & 0x7fff'ffffU;
      largest = size > largest ? size : largest;
    }
    const float scale = scale_of(float_of(largest), args.floors);
    const float inverse = inverse_of(scale, args.floors);
    std::int16_t levels[kLongestGroup];
    for (size_t i = 0; i < count; ++i) {
      // The low bits of this sum are the nearest even integer. A NaN gives any, and spoils the
      // scale.
      // NOLINTNEXTLINE(bugprone-signed-char-misuse)
      levels[i] = static_cast<std::int8_t>(bits_of(values[i] * inverse + 0x1.8p23F));
    }
    __builtin_memset(levels + count, 0, (padded - count) * sizeof *levels);
    std::byte* out =
        args.out + begin / args.kb * args.kb_stride + begin % args.kb / 4 * args.cell_stride;
    for (size_t i = 0; i < padded; i += 4, out += args.cell_stride) {
      __builtin_memcpy(out, levels + i, 4 * sizeof *levels);
    }
    for (size_t first = 0; first < (args.sums == XSums::none ? 1 : padded);
         first += kSlabK, scales += args.scales_pitch) {
      scales[0] = scale;
      if (args.sums != XSums::none) {
        std::int16_t halves[2]{};
        for (size_t i = first; i < first + kSlabK / 2; ++i) {
          halves[0] = static_cast<std::int16_t>(halves[0] + levels[i]);
          halves[1] = static_cast<std::int16_t>(halves[1] + levels[i + kSlabK / 2]);
        }
        const float scaled = static_cast<float>(halves[0] + halves[1]) * scale;
        __builtin_memcpy(scales + args.scales_pitch / 2,
                         args.sums == XSums::halves ? static_cast<const void*>(halves) : &scaled,
                         sizeof scaled);
      }
    }
  }
  // NOLINTEND(modernize-avoid-c-arrays)
}

template <class Format>
void unpack(const UnpackArgs& args) {
  for (size_t row = 0; row < args.rows; ++row) {
    const auto* const in =
        reinterpret_cast<const typename Format::Bits*>(args.in + row * args.in_stride);
    auto* const out = reinterpret_cast<float*>(args.out + row * args.out_stride);
    const size_t columns = args.columns;
    size_t column = 0;
#if defined(__F16C__)
    for (; __is_same(Format, Fp16) && column + 8 <= columns; column += 8) {
      const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + column));
      _mm256_storeu_ps(out + column, _mm256_cvtph_ps(halves));
    }
#endif
    for (; column < columns; ++column) {
      out[column] = Format::widen(in[column]);
    }
  }
}

inline void unpack_int4(const UnpackArgs& args) {
  const size_t columns = args.columns;
  for (size_t row = 0; row < args.rows; ++row) {
    const auto* __restrict in =
        reinterpret_cast<const std::uint8_t*>(args.in + row * args.in_stride);
    auto* __restrict even = reinterpret_cast<float*>(args.out + 2 * row * args.out_stride);
    auto* __restrict odd = reinterpret_cast<float*>(args.out + (2 * row + 1) * args.out_stride);
    for (size_t column = 0; column < columns; ++column) {
      even[column] = static_cast<float>(((in[column] & 15) ^ 8) - 8);
      odd[column] = static_cast<float>(((in[column] >> 4) ^ 8) - 8);
    }
  }
}

template <class Format, bool IntegerSums>
void finish(const FinishArgs& given) {
  const FinishArgs args = given;
  for (size_t row = 0; row < args.rows; ++row) {
    const std::byte* const sums = args.sums + row * args.sums_stride;
    auto* const y = reinterpret_cast<typename Format::Bits*>(args.y + row * args.y_stride);
    for (size_t column = 0; column < args.columns; ++column) {
      float value = 0.0F;
      if constexpr (IntegerSums) {
        value = static_cast<float>(reinterpret_cast<const std::int32_t*>(sums)[column]) *
                (args.w_scales[column] * args.x_scales[row]);
      } else {
        value = reinterpret_cast<const float*>(sums)[column];
      }
      y[column] = Format::narrow(value + (args.bias == nullptr ? 0.0F : args.bias[column]));
    }
  }
}

template <class In, class Out, auto Convert>
void transpose(const TransposeArgs& given) {
  const TransposeArgs args = given;
  for (size_t row = 0; row < args.rows; ++row) {
    const auto* const in = reinterpret_cast<const In*>(args.in + row * args.in_stride);
    for (size_t column = 0; column < args.columns; ++column) {
      Out value = Convert(in[column]);
      if constexpr (sizeof(Out) == 1) {
        value ^= args.flips == nullptr ? Out{} : args.flips[column];
      }
      const size_t place =
          sizeof(Out) == 1 && args.places != nullptr ? args.places[column] : column;
      reinterpret_cast<Out*>(args.out + place * args.out_stride)[row] = value;
    }
  }
}

inline bool all_finite(const float* values, size_t count) {
  size_t finite = 0;
  for (size_t i = 0; i < count; ++i) {
    finite += __builtin_isfinite(values[i]) != 0 ? 1 : 0;
  }
  return finite == count;
}

inline bool all_finite_halves(const std::byte* upper, size_t stride, size_t count) {
  constexpr unsigned kExponent = 0x7c;
  size_t finite = 0;
  for (size_t i = 0; i < count; ++i) {
    finite += (static_cast<unsigned>(upper[i * stride]) & kExponent) != kExponent ? 1 : 0;
  }
  return finite == count;
}

inline void compensate(const std::int8_t* panel, size_t k, size_t columns, std::int32_t* sums) {
  __builtin_memset(sums, 0, columns * sizeof(std::int32_t));
  for (size_t row = 0; row < k; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      sums[column] += 128 * panel[row * columns + column];
    }
  }
}

}  // namespace
}  // namespace rvvgemm::portable
