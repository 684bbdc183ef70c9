// The options that say what to time.
#pragma once

#include "cli/commands.h"
#include "output/outputs.h"
#include "run/config_choice.h"

namespace rvvtune {

struct FormatOptions {
  Given dtype;
  Given recipe;
  Given activations;
  Given group_size;
  bool act_order = false;
  Given head_dtype;
  Given engine;
  std::optional<rvvgemm_type> usual_activations;  // in place of the engine's or the dtype's

  void add_to(Command& command);
  [[nodiscard]] bool any() const {
    return dtype || recipe || activations || group_size || act_order || head_dtype || engine;
  }

  // Of --dtype and then --recipe, each once: a dtype in lower case, or a recipe in upper case.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has_recipe() const;

  [[nodiscard]] std::optional<Engine> chosen_engine() const;

  // What the user left unsaid comes from the model, if there is one.
  [[nodiscard]] std::vector<Format> formats(const Model* model = nullptr) const;
};

struct WorkloadOptions {
  Given model;
  Given shape;
  Given phase;
  Given m;
  Given n;
  Given k;
  bool bias = false;
  Given experts;
  Given cache;
  Given tokens;
  FormatOptions format;
  bool merges_twins = true;

  void add_to(Command& command);

  // Whether the user said anything of the problem.
  [[nodiscard]] bool any() const {
    return model || shape || phase || m || n || k || bias || experts || format.any();
  }

  // With nothing given, Qwen's qkv. Prints the model's notes.
  [[nodiscard]] Chosen choose_jobs() const;

  // With nothing given, the problems of the choice's report, if it has one.
  [[nodiscard]] Chosen choose_jobs(const ConfigChoice& choice) const;
};

// It prints the model's notes, and says which layers `format` gives another dtype than the rest.
Model load_model_with_notes(const std::string& name_or_path, const FormatOptions& format);

void add_model_option(Command& command, Given& model, const std::string& unless_given);
void add_tune_files(Command& command, Given& output, Given& header);
void add_reference(Command& command, Given& reference);

// The floats that a checkpoint was quantised from; none if the user gave none.
std::optional<Model> load_reference(const Given& reference, const Model* model);

// --simulate and --cores.
void add_machine(Command& command, Given& board);
std::optional<int> parse_threads(const Given& threads);
Tokens parse_tokens(const std::string& text);

}  // namespace rvvtune
