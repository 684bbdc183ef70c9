// The linear layers of a forward pass, in order: what is asked for, and what comes of it.
#pragma once

#include "result/result.h"

namespace rvvtune {

inline constexpr const char* kPassScope =
    "Linear layers only, so an upper bound on an engine's speed.";

// The calls of one layer in one phase.
struct Operator {
  Layer layer;
  Problem problem;
  Config config;
  std::string fallback;  // why this is not the kernel that the user would expect; empty if it is
  std::int64_t calls = layer.calls();

  std::string kernel = {};
  double ns = 0;            // of all its calls
  double benchmark_ns = 0;  // the same, by the kernel's benchmark
  std::optional<Roof> roof = std::nullopt;
  TimeRange range_ns = {};  // around `ns`, if that is modelled

  [[nodiscard]] std::int64_t weights_read() const {
    return std::min(calls * problem.products(), layer.copies);
  }
};

struct Call {
  std::size_t op;  // its place in Phase::operators
  std::int64_t block;
  double start_ns = 0;
  double ns = 0;
};

// The estimated time of attention and all else between the linear layers, in one run of a phase.
struct Rest {
  double ns = 0;
  TimeRange range_ns = {};
};

// A rate or a ratio, with its least and its most if it is modelled.
struct Ranged {
  double value = 0;
  std::vector<double> range = {};
};

struct Phase {
  std::string name;
  std::int64_t tokens = 1;          // in one run of it
  std::vector<Operator> operators;  // in the order of the model's layers
  bool partial = false;             // the model has further linear layers, so this gives no rate

  double ns = 0;
  std::optional<double> bus_tokens_per_s =
      std::nullopt;  // the most that reading the weights allows
  TimeRange range_ns = {};
  std::vector<Call> calls = {};  // of one run; only a trace keeps them
  std::optional<Rest> rest = std::nullopt;

  [[nodiscard]] double benchmark_ns() const;

  // If a run takes so long. None if it is partial.
  [[nodiscard]] std::optional<double> tokens_per_s(double run_ns) const {
    return partial ? std::nullopt : std::optional(static_cast<double>(tokens) * 1e9 / run_ns);
  }

  // With the rest, as is the next. None without that.
  [[nodiscard]] std::optional<Ranged> engine_tokens_per_s() const;
  [[nodiscard]] std::optional<Ranged> engine_speed_up_over(const Phase& stock) const;

  // Sets its time and its calls from the times of its operators.
  void add_up(std::int64_t blocks);
};

// What an engine holds in memory, apart from its own code and activations.
struct Footprint {
  double packed_bytes = 0;  // of all linear layers, every expert included
  double other_bytes = 0;   // the embedding, and a checkpoint's other tensors
  double workspace_bytes = 0;
  double kv_cache_bytes = 0;
  std::int64_t cached_tokens = 0;
  std::optional<double> limit_bytes = std::nullopt;

  [[nodiscard]] double total_bytes() const {
    return packed_bytes + other_bytes + workspace_bytes + kv_cache_bytes;
  }
  [[nodiscard]] std::optional<bool> fits() const {
    return limit_bytes ? std::optional(total_bytes() <= *limit_bytes) : std::nullopt;
  }
};

struct Pass {
  std::string config;  // "sglang", "default", "tuned" or a peer's name
  Format format;
  std::vector<Phase> phases;  // prefill, then decode, as far as there are tokens for them

  double pack_ns = 0;
  double memory_bytes = 0;  // that an engine would hold for these layers
  bool ran = false;         // for real, and not in a model
  std::string note = {};
  std::int64_t prompt_tokens = 0;  // which take several runs of prefill, if the engine cuts them up
  std::optional<Footprint> footprint = std::nullopt;
  std::optional<double> quantization_error = std::nullopt;

  [[nodiscard]] const Phase* phase(std::string_view name) const;  // null if it has none
  [[nodiscard]] std::optional<double> first_token_ns() const;
  [[nodiscard]] std::optional<double> engine_first_token_ns() const;          // with the rest
  [[nodiscard]] bool is_stock() const { return config.starts_with("ggml"); }  // llama.cpp's kernels
  [[nodiscard]] std::string dtypes_text()
      const;                          // such as "q4_0+q6_k", if its layers differ, or else a recipe
  [[nodiscard]] bool exists() const;  // not if it is SGLang's, and that lacks the kernel of a layer
  void add_roofs(const std::optional<Roofs>& roofs);

  // The roofs must have FP32, for each count up to `threads`. Decode attends to `context` tokens,
  // and the prompt follows those of them that are neither its own nor `generated`.
  void add_rest(const Model& model, const std::optional<Roofs>& roofs, int threads,
                std::int64_t context, std::int64_t generated);
};

// The pass of that config with the same format and operators, or null. "ggml" finds any stock one.
const Pass* pass_beside(const std::vector<Pass>& passes, const Pass& pass, std::string_view config);

// Of a report, with its notes on the model.
std::vector<Pass> read_passes(const std::vector<Field>& fields,
                              const std::vector<std::string>& notes);
Json passes_json(const std::vector<Pass>& passes);

// Block by block. A layer that only some blocks have is spread evenly over them, and ends in the
// last: so lm_head comes after all else.
std::vector<Call> calls_in_order(const Phase& phase, std::int64_t blocks);

double packed_bytes(const Operator& op);

Footprint footprint_of(const Target& target, const Model& model, const Pass& pass,
                       std::int64_t context, std::int64_t sequences);

// The packed weights that a run of the phase meets, and the embedding beside a tied lm_head's
// packed copy.
double engine_bytes(const Phase& phase);

}  // namespace rvvtune
