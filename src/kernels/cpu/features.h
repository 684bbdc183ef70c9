// The instruction set extensions that kernels can need, as a set.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>

namespace rvvgemm {

// `avx2` includes FMA and F16C, and `rvv` is version 1.0. `ime` and `ime2` are matrix units
// (matrix_units.h), which only some classes of cores have (chip.h).
enum class Feature : std::uint8_t { avx2, rvv, zvfh, zvfbfwma, ime, ime2 };

inline constexpr std::array kFeatureNames{"avx2", "v", "zvfh", "zvfbfwma", "ime", "ime2"};

class Features {
 public:
  constexpr Features() = default;
  constexpr Features(std::initializer_list<Feature> features) {
    for (const Feature feature : features) {
      bits_ |= 1U << static_cast<unsigned>(feature);
    }
  }

  [[nodiscard]] constexpr bool has(Features all) const { return (bits_ & all.bits_) == all.bits_; }
  [[nodiscard]] constexpr bool has(Feature one) const { return has(Features{one}); }
  constexpr void add(Features more) { bits_ |= more.bits_; }
  constexpr void remove(Features some) { bits_ &= ~some.bits_; }
  constexpr void keep_only(Features common) { bits_ &= common.bits_; }

 private:
  unsigned bits_ = 0;
};

// `names` holds strings, and those that name no feature are skipped.
Features features_named(const auto& names) {
  Features features;
  for (std::size_t i = 0; i < kFeatureNames.size(); ++i) {
    features.add(std::ranges::count(names, kFeatureNames[i]) != 0
                     ? Features{static_cast<Feature>(i)}
                     : Features());
  }
  return features;
}

}  // namespace rvvgemm
