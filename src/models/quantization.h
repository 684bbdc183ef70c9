// Which of our kernels a quantised checkpoint needs.
#pragma once

#include "models/model.h"

namespace rvvtune {

// What each method of quantising says in its own words.
struct Scheme {
  std::string method;
  std::int64_t bits = 0;         // 0 unless the weights are integers
  std::int64_t group_size = -1;  // -1: a scale a channel
  bool act_order = false;
  bool zero_points = false;
  bool zeros_as_they_are = false;  // GPTQ's second format; its first stores each less one
  bool awq_gemv = false;           // AWQ's other packing, whose shapes can be those of GPTQ
  std::vector<std::string> unquantized_roles = {};
};

// From a config's quantization_config; none if it has none.
std::optional<Scheme> read_scheme(const Field& config);

// None if there is no such kernel.
std::optional<Storage> storage_for(const Scheme& scheme);

// What of a scheme our kernels cannot honour, as a note; empty if there is nothing.
std::string shortfall_of(const Scheme& scheme);

}  // namespace rvvtune
