// A model as its linear layers, fused as an engine fuses them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input/json.h"
#include "rvvgemm.h"

namespace rvvtune {

struct Layer {
  std::string name;
  std::int64_t n = 0;
  std::int64_t k = 0;
  bool bias = false;
  std::int64_t calls_per_token = 1;
  bool tied = false;         // an lm_head whose weight is the embedding
  bool unquantized = false;  // a quantised checkpoint leaves this layer in floats

  [[nodiscard]] bool is_head() const { return name == "lm_head"; }
};

// What a checkpoint's quantization_config asks for.
struct Quantization {
  rvvgemm_dtype dtype;
  std::int32_t group_size;
  bool act_order;
  std::vector<std::string> unquantized_layers = {};
};

struct Model {
  std::string name;
  std::vector<Layer> layers;  // in the order of a forward pass
  std::int64_t blocks = 1;    // decoder layers
  std::optional<Quantization> quantization;
  std::vector<std::string> notes;                  // what was assumed, or cannot be honoured
  std::optional<std::string> file = std::nullopt;  // none for a preset
};

// From a Hugging Face config.
Model read_model(const Field& config);

// A preset, its name on Hugging Face, a config.json, or a folder that holds one.
Model load_model(const std::string& given);

struct Preset {
  std::string name;
  std::string alias;  // or empty
  std::string source;
};

std::vector<Preset> presets();

}  // namespace rvvtune
