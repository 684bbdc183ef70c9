// See Probes in routines.h.
#pragma once

#include <cstdint>

#include "cpu/rounding.h"
#include "portable/elements.h"
#include "rvvgemm.h"

namespace rvvgemm::portable {
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

#if defined(__AVX2__)
inline constexpr size_t kProbeBytes = 32;
#else
inline constexpr size_t kProbeBytes = 16;
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays): an instance of std::array would be shared between builds.

#if defined(__AVX2__)
// The tiles on slabs multiply pairs of int16, and add the results to int32 sums.
inline double integer_probe(size_t rounds) {
  constexpr size_t kSums = 12;
  __m256i pairs = _mm256_set1_epi16(1);
  __m256i sums[kSums]{};
  for (size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (__m256i& sum : sums) {
      asm volatile("" : "+x"(pairs), "+x"(sum));  // so that each product is made anew
      sum = _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, pairs));
    }
  }
  constexpr size_t kMacs = kSums * kProbeBytes / sizeof(std::int16_t);
  return static_cast<double>(rounds * kMacs);
}
#endif

// All other tiles multiply as FP32.
inline double multiply_probe([[maybe_unused]] rvvgemm_dtype dtype, size_t rounds) {
#if defined(__AVX2__)
  if (dtype > RVVGEMM_W4A8) {  // GGUF's formats and zero points
    return integer_probe(rounds);
  }
#endif
  using Values = float __attribute__((vector_size(kProbeBytes)));
  constexpr size_t kSums = 12;
  volatile float unknown = 0.5F;
  const Values half = Values{} + unknown;
  Values sums[kSums];
  for (Values& sum : sums) {
    sum = Values{} + unknown;
  }
  for (size_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (Values& sum : sums) {
#if defined(__AVX2__)
      sum = _mm256_fmadd_ps(half, half, sum);
#else
      sum = sum * half + half;
#endif
    }
  }
  for (const Values& sum : sums) {
    for (size_t lane = 0; lane < kProbeBytes / sizeof(float); ++lane) {
      unknown = sum[lane];
    }
  }
  constexpr size_t kMacs = kSums * kProbeBytes / sizeof(float);
  return static_cast<double>(rounds * kMacs);
}

// NOLINTEND(modernize-avoid-c-arrays)

inline void read_probe(const std::byte* data, size_t bytes, size_t streams) {
  using Words = std::uint64_t __attribute__((vector_size(kProbeBytes), aligned(8), may_alias));
  // Four lines an iteration, shared evenly between the streams.
  const size_t length = bytes / streams;
  const size_t second = streams == 4 ? length : kCacheLine;
  const size_t third = streams == 1 ? 2 * kCacheLine : bytes / 2;
  Words seen{};
  for (const std::byte* const end = data + length; data != end; data += 4 * kCacheLine / streams) {
    for (size_t offset = 0; offset < kCacheLine; offset += kProbeBytes) {
      const auto at = [&](size_t line) {
        return reinterpret_cast<const Words*>(data + line + offset);
      };
      seen |= (*at(0) | *at(second)) | (*at(third) | *at(third + second));
    }
  }
  for (size_t lane = 0; lane < kProbeBytes / 8; ++lane) {
    [[maybe_unused]] const volatile std::uint64_t kept = seen[lane];
  }
}

}  // namespace
}  // namespace rvvgemm::portable
