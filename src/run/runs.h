// What the commands do between parsing their options and printing. Each has a file in this folder.
#pragma once

#include "run/config_choice.h"
#include "tuner/search.h"

namespace rvvtune {

struct BenchRequest {
  std::optional<std::size_t> repeat;
  std::optional<double> budget_seconds;
  bool verify = true;
  bool openblas = false;
  bool bare =
      false;  // the form for profilers: one call, and nothing else that a profile would show
};

Report run_bench(Session& session, const Chosen& chosen, const ConfigChoice& choice,
                 const BenchRequest& request);

// Times each point beside --config, or a user's kernel beside `default`. `varied` is besides that
// kernel's macros.
Report run_sweep(Session& session, const Chosen& chosen, const ConfigChoice& choice,
                 const BenchRequest& sampling, const std::vector<Varied>& varied);

struct TuneRequest {
  Chosen whole;
  std::optional<Shard> shard;
  Space space;
  SearchOptions options;
  std::optional<double> budget_seconds;

  [[nodiscard]] Chosen own_share() const {
    return {whole.model, shard.value_or(Shard()).part_of(whole.weights)};
  }
};

// The first starts the session, and throws InputError for whatever would stop the second.
void start_tune(Session& session, const TuneRequest& request);
Report run_tune(Session& session, TuneRequest request, const std::string& journal_path,
                bool resume);

// Tunes each point of the session's kernel on a share of the budget, and gives the results of the
// fastest. Until all are done, each has a journal of its own.
Report run_kernel_tune(Session& session, TuneRequest request, const std::string& journal_path,
                       bool resume);

// The tuned configs are the report's, or come from a search if that has trials or a budget.
struct ModelRequest {
  Model model;
  std::vector<Format> formats;
  Tokens tokens;
  std::optional<int> threads;
  std::optional<Report> report = std::nullopt;
  std::optional<std::size_t> trials = std::nullopt;
  std::optional<double> budget_seconds = std::nullopt;
  std::int64_t batch = 1;    // sequences in decode
  std::int64_t context = 0;  // tokens of each in the KV cache
  std::optional<double> memory_bytes = std::nullopt;
  std::optional<Model> reference = std::nullopt;

  [[nodiscard]] std::int64_t prefill_rows() const {
    return model.engine.most_rows == 0 ? tokens.prompt
                                       : std::min(tokens.prompt, model.engine.most_rows);
  }
};

Report run_model(Session& session, const ModelRequest& request);

// Every kernel on both sides of its tile's edges.
std::vector<Check> edge_checks(const Target& target, const std::vector<Format>& formats,
                               int threads);

// For each point of the session's kernel, which records those that fail.
std::vector<Check> run_kernel_checks(const Session& session, const Chosen& chosen,
                                     const ConfigChoice& choice);

// Fills in the kernel and the verdict of each check, of which there is at least one. It takes the
// model's own weights wherever they can be had in the check's dtype, and otherwise seeded ones.
// `model` may be null, as may `reference`, which is the model in floats.
void run_checks(const Machine& machine, const Model* model, const Model* reference,
                std::vector<Check>& checks);

// The RMS of the layers' QuantizationError::of_results, by their weights; none if it is not known.
std::optional<double> quantization_error(const Machine& machine, const Model& model,
                                         const Model* reference, const Format& format);

// Each counter, with a value if it counts something while a kernel runs.
std::vector<Count> try_counters(const Machine& machine);

}  // namespace rvvtune
