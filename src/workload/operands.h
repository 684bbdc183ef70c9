// Seeded operands for a problem.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "workload/problem.h"

namespace rvvtune {

enum class Role : std::uint8_t { weight, activation, scale };

// Random elements of `type`. Floats have random signs and mantissas and span four binades, so none
// is subnormal or special; scales are positive. Integers take every value. Any two
// bytes of blocks are a finite FP16 value. `bytes` is aligned to 4.
void fill_random(std::span<std::byte> bytes, rvvgemm_type type, Role role, std::uint64_t seed);

std::vector<float> random_floats(std::int64_t count, Role role, std::uint64_t seed);
std::vector<std::int32_t> random_permutation(std::int64_t count, std::uint64_t seed);

// An unpacked weight, without gaps between its rows.
struct WeightOperands {
  std::vector<std::byte> data;
  std::vector<float> scales;
  std::vector<std::int32_t> permutation;
  rvvgemm_type type = RVVGEMM_TYPE_FP32;
  std::int64_t stride = 0;
  std::vector<std::uint8_t> zero_points;

  [[nodiscard]] rvvgemm::Source source() const;

  // By whichever function of the public API takes it.
  rvvgemm_status pack(const rvvgemm_shape& shape, const rvvgemm_layout& layout,
                      std::span<std::byte> buffer, rvvgemm_weight& weight) const;
};

// The rest of a call's inputs.
struct CallOperands {
  std::vector<std::byte> x;
  std::vector<float> x_scales;
  std::vector<float> bias;

  // Without a schedule or a workspace.
  [[nodiscard]] rvvgemm_call call(const Problem& problem, void* y) const;
};

WeightOperands random_weight(const Problem& problem, std::uint64_t seed);
CallOperands random_inputs(const Problem& problem, std::uint64_t seed);

std::size_t output_bytes(const Problem& problem);

}  // namespace rvvtune
