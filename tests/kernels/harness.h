// Runs a kernel on hostile buffers and compares it with the FP64 reference.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "measure/config.h"
#include "measure/reference.h"
#include "workload/selection.h"

namespace rvvtune::test {

enum class Place : std::uint8_t {
  before_guard,     // an unmapped page directly follows
  after_guard,      // an unmapped page directly precedes
  least_alignment,  // at an odd multiple of the element's size
};

// Filled with all ones, which is a NaN in every float type.
class GuardedBuffer {
 public:
  GuardedBuffer(std::size_t bytes, std::size_t element, Place place);
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;
  ~GuardedBuffer();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> bytes_;
};

struct Operands {
  explicit Operands(const Problem& given, std::uint64_t seed = 1)
      : problem(given), weight(random_weight(given, seed)), inputs(random_inputs(given, seed)) {}

  [[nodiscard]] Reference reference() const { return {problem, weight, inputs}; }

  Problem problem;
  WeightOperands weight;
  CallOperands inputs;
};

// Y without gaps. `padding` elements follow each row of W, X and Y; those of Y must stay as they
// were.
std::vector<std::byte> run_kernel(const Target& target, const Operands& operands,
                                  const Config& config, Place place = Place::before_guard,
                                  std::int64_t padding = 0);

testing::AssertionResult matches(const Reference& reference, const Operands& operands,
                                 const Config& config, const std::vector<std::byte>& y);

// Against a guard page on either side, and with padded rows at the least alignment.
testing::AssertionResult is_right(const Target& target, const Operands& operands,
                                  const Config& config);

// This machine's, and on x86-64 also the back end for any machine.
std::vector<Target> runnable_targets();

// Each dtype with its usual activations.
std::vector<Format> usual_formats(std::int32_t group_size = 32);

// `default`, and then `sglang` and `matrix` where they differ from it.
std::vector<Config> named_configs(const Target& target, const Problem& problem);

// The tallest tile and the one-row tile of each method and LMUL, fully unrolled.
std::vector<Config> tallest_kernels(const Target& target, const Format& format);

// K is rounded up to whole blocks, where the format needs that.
Problem sized(const Format& format, std::int64_t m, std::int64_t n, std::int64_t k,
              bool bias = false);

void fill_x(Operands& operands, float value);

// Sets element `index` to a value that its type holds exactly.
void set_element(std::vector<std::byte>& data, rvvgemm_type type, std::size_t index, float value);

}  // namespace rvvtune::test
