// The options that say what to time.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "workload/selection.h"

namespace rvvtune {

// Text as the user typed it; absent if they did not.
using Given = std::optional<std::string>;

CLI::Option* add_given(CLI::App& command, const std::string& name, Given& value,
                       const std::string& type, const std::string& help);

struct FormatOptions {
  Given dtype;
  Given activations;
  Given group_size;
  bool act_order = false;

  void add_to(CLI::App& command);
  [[nodiscard]] bool any() const { return dtype || activations || group_size || act_order; }

  // What the user left unsaid comes from the checkpoint.
  [[nodiscard]] std::vector<Format> formats(const std::optional<Quantization>& checkpoint) const;
};

struct Chosen {
  std::string model;  // empty for --n and --k
  std::vector<WeightJobs> weights;
  Given model_file = std::nullopt;
};

struct WorkloadOptions {
  Given model;
  Given shape;
  Given phase;
  Given m;
  Given n;
  Given k;
  bool bias = false;
  Given cache;
  Given tokens;
  FormatOptions format;

  void add_to(CLI::App& command);

  // Whether the user said anything of the problem.
  [[nodiscard]] bool any() const {
    return model || shape || phase || m || n || k || bias || format.any();
  }

  // With nothing given, Qwen's qkv. Prints the model's notes.
  [[nodiscard]] Chosen choose_jobs() const;
};

// It prints the model's notes, and says which layers `format` gives another dtype than the rest.
Model load_model_with_notes(const std::string& name_or_path, const FormatOptions& format);

Given file_of(const Model& model);
bool parse_cold(const std::string& text);
Tokens parse_tokens(const std::string& text);

}  // namespace rvvtune
