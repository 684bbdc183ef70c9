// Turns a model or a shape, and the user's choices, into the weights and problems to time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "models/model.h"
#include "workload/problem.h"

namespace rvvtune {

struct Job {
  std::string layer;
  std::string phase;
  Problem problem;
  double calls = 1;  // in a request of the given tokens
};

// The problems of one weight, which share a layout. They go by falling M, but lm_head has M=1
// first.
struct WeightJobs {
  std::vector<Job> jobs;
  std::vector<std::string> twins;  // other layers of the same shape, which are not timed again
};

// What a command was asked to time.
struct Chosen {
  std::string model;  // empty for --n and --k
  std::vector<WeightJobs> weights;
  std::shared_ptr<const Model> source = nullptr;  // of --model

  [[nodiscard]] std::vector<Job> jobs() const;
  [[nodiscard]] std::vector<rvvgemm_dtype> dtypes() const;  // each once
  [[nodiscard]] std::vector<std::string> notes() const {
    return source ? source->notes : std::vector<std::string>();
  }
};

// A dtype and all that goes with it.
struct Format {
  rvvgemm_dtype dtype = RVVGEMM_BF16;
  rvvgemm_type x_type = RVVGEMM_TYPE_BF16;
  std::int32_t group_size = 0;
  bool act_order = false;
  bool of_checkpoint = false;                  // then a layer with a storage of its own keeps it
  std::optional<Storage> head = std::nullopt;  // of lm_head, whatever the rest have

  // With one of llama-quantize's recipes, the layers are those of the model that it gives.
  std::string recipe = {};
  std::shared_ptr<const Model> by_recipe = nullptr;

  [[nodiscard]] std::string name() const { return recipe.empty() ? dtype_name(dtype) : recipe; }
  [[nodiscard]] const Model& applied_to(const Model& model) const {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no model is a temporary
    return by_recipe ? *by_recipe : model;
  }
};

struct Tokens {
  std::int64_t prompt = 512;
  std::int64_t generated = 128;
};

struct Selection {
  std::vector<std::string> shapes{"all"};  // layer names, "gemv" or "all"
  std::vector<std::int64_t> rows;          // tokens. Empty: those of prefill and decode
  bool prefill = true;
  bool decode = true;
  std::vector<Format> formats{Format{}};
  bool cold = true;
  Tokens tokens = {};
  Engine engine = kEngines.front();
  std::int64_t decode_rows = 1;
  bool merges_twins = true;
};

Problem problem_of(const Layer& layer, const Format& format, std::int64_t m, bool cold);

// Never empty: a selection of nothing is an error.
std::vector<WeightJobs> select_jobs(const std::vector<Layer>& layers, const Selection& selection);

}  // namespace rvvtune
