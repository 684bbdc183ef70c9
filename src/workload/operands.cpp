#include "workload/operands.h"

#include <cstring>
#include <numeric>

namespace rvvtune {
namespace {

// SplitMix64: unlike the standard distributions, the same on every machine.
std::uint64_t next_random(std::uint64_t& state) {
  std::uint64_t bits = state += 0x9e37'79b9'7f4a'7c15;
  bits = (bits ^ bits >> 30) * 0xbf58'476d'1ce4'e5b9;
  bits = (bits ^ bits >> 27) * 0x94d0'49bb'1331'11eb;
  return bits ^ bits >> 31;
}

// Of eight bytes of elements: the bits that are random, and the bits that are set.
struct Pattern {
  std::uint64_t random;
  std::uint64_t set;
};

// Activations lie in [1/8, 2), weights and scales in [1/128, 1/8).
Pattern pattern_of(rvvgemm_type type, Role role) {
  constexpr std::uint64_t kEach32 = 0x0000'0001'0000'0001;
  constexpr std::uint64_t kEach16 = 0x0001'0001'0001'0001;
  const bool large = role == Role::activation;
  switch (type) {
    case RVVGEMM_TYPE_FP32:
      return {kEach32 * (role == Role::scale ? 0x01ff'ffffU : 0x81ff'ffffU),
              kEach32 * (large ? 0x3e00'0000U : 0x3c00'0000U)};
    case RVVGEMM_TYPE_BF16:
      return {kEach16 * 0x81ffU, kEach16 * (large ? 0x3e00U : 0x3c00U)};
    case RVVGEMM_TYPE_FP16:
      return {kEach16 * 0x8fffU, kEach16 * (large ? 0x3000U : 0x2000U)};
    case RVVGEMM_TYPE_BLOCKS:
      return {kEach16 * 0xbfbfU, 0};
    default:
      return {~std::uint64_t{0}, 0};
  }
}

std::vector<std::byte> random_elements(std::int64_t count, rvvgemm_type type, Role role,
                                       std::uint64_t seed) {
  std::vector<std::byte> bytes(static_cast<std::size_t>(count) * rvvgemm::type_info(type).bytes);
  fill_random(bytes, type, role, seed);
  return bytes;
}

// Every bit is random, but for the size of each scale, which lies in [2^-11, 2^-7).
std::vector<std::byte> random_blocks(const rvvgemm::WeightFormat& format, std::int64_t bytes,
                                     std::uint64_t seed) {
  std::vector<std::byte> blocks = random_elements(bytes, RVVGEMM_TYPE_UINT8, Role::weight, seed);
  for (std::size_t block = 0; block < blocks.size(); block += format.block_bytes) {
    for (const auto [type, byte] : format.factors) {
      if (type == rvvgemm::Factor::Type::fp16) {
        blocks[block + byte + 1] = (blocks[block + byte + 1] & std::byte{0x8f}) | std::byte{0x10};
      } else if (type == rvvgemm::Factor::Type::power_of_two) {
        blocks[block + byte] = (blocks[block + byte] & std::byte{1}) | std::byte{0x76};
      }
    }
  }
  return blocks;
}

std::vector<std::uint8_t> random_zero_points(std::int64_t count, std::uint64_t seed) {
  constexpr unsigned kValues = 17;
  std::vector<std::uint8_t> points(static_cast<std::size_t>(count));
  std::uint64_t state = ~seed;
  std::ranges::generate(points,
                        [&] { return static_cast<std::uint8_t>(next_random(state) % kValues); });
  return points;
}

template <class T>
const T* data_or_null(const std::vector<T>& values) {
  return values.empty() ? nullptr : values.data();
}

}  // namespace

void fill_random(std::span<std::byte> bytes, rvvgemm_type type, Role role, std::uint64_t seed) {
  const Pattern pattern = pattern_of(type, role);
  std::uint64_t state = next_random(seed) + static_cast<std::uint64_t>(role);
  const auto next = [&] { return (next_random(state) & pattern.random) | pattern.set; };
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    const std::uint64_t word = next();
    std::memcpy(std::assume_aligned<4>(bytes.data()), &word, 8);
  }
  if (!bytes.empty()) {
    const std::uint64_t word = next();
    std::memcpy(bytes.data(), &word, bytes.size());
  }
}

std::vector<float> random_floats(std::int64_t count, Role role, std::uint64_t seed) {
  std::vector<float> values(static_cast<std::size_t>(count));
  fill_random(std::as_writable_bytes(std::span(values)), RVVGEMM_TYPE_FP32, role, seed);
  return values;
}

std::vector<std::int32_t> random_permutation(std::int64_t count, std::uint64_t seed) {
  std::vector<std::int32_t> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = order.size(); left > 1; --left) {
    std::swap(order[left - 1], order[next_random(seed) % left]);
  }
  return order;
}

rvvgemm::Source WeightOperands::source() const {
  return {{data.data(), type, stride, data_or_null(scales), data_or_null(permutation)},
          data_or_null(zero_points)};
}

rvvgemm_status WeightOperands::pack(const rvvgemm_shape& shape, const rvvgemm_layout& layout,
                                    std::span<std::byte> buffer, rvvgemm_weight& weight) const {
  const rvvgemm::Source given = source();
  return zero_points.empty()
             ? rvvgemm_pack(&shape, &layout, &given, buffer.data(), buffer.size(), &weight)
             : rvvgemm_pack_with_zero_points(&shape, &layout, &given, given.zero_points,
                                             buffer.data(), buffer.size(), &weight);
}

rvvgemm_call CallOperands::call(const Problem& problem, void* y) const {
  return {.m = problem.x_rows(),
          .n = problem.n,
          .k = problem.k,
          .x = x.data(),
          .x_type = problem.x_type,
          .x_stride = problem.k,
          .x_scales = data_or_null(x_scales),
          .y = y,
          .y_type = problem.y_type(),
          .y_stride = problem.n,
          .bias = data_or_null(bias),
          .schedule = nullptr,
          .workspace = nullptr,
          .workspace_bytes = 0};
}

WeightOperands random_weight(const Problem& problem, std::uint64_t seed) {
  const rvvgemm::WeightFormat& format = problem.format();
  const std::int64_t stride = format.row_elements(problem.k);
  const std::int64_t groups = problem.n * problem.groups();
  return {.data = !format.in_planes()
                      ? random_elements(problem.n * stride, format.stored, Role::weight, seed)
                      : random_blocks(format, problem.n * stride, seed),
          .scales = random_floats(groups, Role::scale, seed),
          .permutation = random_permutation(problem.act_order ? problem.k : 0, seed),
          .type = format.stored,
          .stride = stride,
          .zero_points = random_zero_points(format.has_zero_points ? groups : 0, seed)};
}

CallOperands random_inputs(const Problem& problem, std::uint64_t seed) {
  const bool quantized = problem.x_type == RVVGEMM_TYPE_UINT8;
  return {
      .x = random_elements(problem.x_rows() * problem.k, problem.x_type, Role::activation, seed),
      .x_scales = random_floats(quantized ? problem.x_rows() : 0, Role::scale, seed + 1),
      .bias = random_floats(problem.bias ? problem.n : 0, Role::activation, seed + 1)};
}

std::size_t output_bytes(const Problem& problem) {
  return static_cast<std::size_t>(problem.y_rows() * problem.n) *
         rvvgemm::type_info(problem.y_type()).bytes;
}

}  // namespace rvvtune
