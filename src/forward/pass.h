// The linear layers of a forward pass, in order: what is asked for, and what comes of it.
#pragma once

#include "result/result.h"

namespace rvvtune {

// One layer in one phase.
struct Operator {
  Layer layer;
  Problem problem;
  Config config;
  std::string fallback;  // why this is not the kernel that the user would expect; empty if it is

  std::string kernel = {};
  double ns = 0;            // of all its calls
  double benchmark_ns = 0;  // the same, by the kernel's benchmark
  std::optional<Roof> roof = std::nullopt;
  TimeRange range_ns = {};  // around `ns`, if that is modelled
};

struct Call {
  std::size_t layer;
  std::int64_t block;
  double start_ns = 0;
  double ns = 0;
};

struct Phase {
  std::string name;
  std::int64_t tokens = 1;          // in one run of it
  std::vector<Operator> operators;  // one for each of the model's layers

  double ns = 0;
  std::optional<double> bus_tokens_per_s =
      std::nullopt;  // the most that reading the weights allows
  TimeRange range_ns = {};
  std::vector<Call> calls = {};  // of one run; only a trace keeps them

  [[nodiscard]] double benchmark_ns() const;
  [[nodiscard]] double tokens_per_s() const { return static_cast<double>(tokens) * 1e9 / ns; }
};

struct Pass {
  std::string config;  // "sglang", "default" or "tuned"
  Format format;
  std::vector<Phase> phases;  // prefill, then decode, as far as there are tokens for them

  double pack_ns = 0;
  double memory_bytes = 0;  // that an engine would hold for these layers
  bool ran = false;         // for real, and not in a model
  std::string note = {};

  [[nodiscard]] const Phase* phase(std::string_view name) const;  // null if it has none
  void add_roofs(const std::optional<Roofs>& roofs);
};

Pass read_pass(const Field& field);
Json pass_json(const Pass& pass);

// Block by block. A layer that only some blocks have is spread evenly over them, and ends in the
// last: so lm_head comes after all else.
std::vector<Call> calls_in_order(const Model& model);

double packed_bytes(const Operator& op);

// The packed weights that a token meets, and the embedding beside a tied lm_head's packed copy.
double engine_bytes(const Phase& phase);

}  // namespace rvvtune
