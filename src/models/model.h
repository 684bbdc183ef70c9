// A model as its linear layers, from a preset, a config.json or a checkpoint.
#pragma once

#include <map>

#include "checkpoint/checkpoint.h"
#include "models/engine.h"

namespace rvvtune {

inline constexpr std::string_view kHead = "lm_head";
inline constexpr std::int64_t kMostBlocks = 4096;
inline constexpr std::int64_t kNoBlock = -1;

// The kernel that a weight needs.
struct Storage {
  rvvgemm_dtype dtype = RVVGEMM_BF16;
  std::int32_t group_size = 0;
  bool act_order = false;

  auto operator<=>(const Storage&) const = default;
};

// How a checkpoint's tensors hold a weight. `plain` is floats or GGUF's blocks.
enum class Encoding : std::uint8_t { unreadable, plain, int8, gptq, gptq_v2, awq, packed_rows };

// One matrix as the model's own code or file has it, or a stack of them.
struct Linear {
  std::string role;  // such as "k" or "expert_up"
  std::int64_t block = kNoBlock;
  std::int64_t n = 0;
  std::int64_t k = 0;
  bool bias = false;
  std::int64_t copies = 1;  // 0 if it is left out
  std::int64_t calls = 1;   // of those, for a token
  bool tied = false;
  Storage storage = {};

  // Only from a checkpoint.
  std::int64_t expert = 0;  // where each has tensors of its own
  Encoding encoding = Encoding::unreadable;
  bool transposed = false;
  std::map<std::string, Tensor> tensors = {};  // by the last part of their names
};

// All the products of one kind and size, as the engine runs them.
struct Layer {
  std::string name;  // its role, with "_2" and so on where several layers have that
  std::int64_t n = 0;
  std::int64_t k = 0;
  bool bias = false;
  std::int64_t calls_per_token = 1;
  bool tied = false;                                  // an lm_head whose weight is the embedding
  std::optional<Storage> own_storage = std::nullopt;  // if it is not the model's
  std::int64_t copies = 1;                            // in memory, with the experts that do not run
  std::string role = name;
  std::vector<std::size_t> linears = {};  // its places in Model::linears

  [[nodiscard]] bool is_head() const { return name == kHead; }
};

// The linear layers of a type that has no kernel.
struct LeftOut {
  std::string type;
  std::vector<std::string> roles;
  std::int64_t parameters = 0;
  double bytes = 0;
  double share = 0;  // of the bytes of all linear layers
};

struct Model {
  std::string name;
  std::vector<std::string> files;  // none for a preset
  std::vector<std::string> notes;  // what was assumed, or cannot be honoured
  bool guessed = false;            // its family's rules are not known

  std::vector<Linear> linears;
  std::vector<LeftOut> left_out;
  std::optional<Storage> storage;  // of most weights; none for a config that does not say
  std::int64_t blocks = 1;         // decoder layers
  std::int64_t embedding_elements = 0;
  std::int64_t kv_elements = 0;  // that a token adds to the KV cache

  // Only from a checkpoint.
  bool has_weights = false;
  bool is_gguf = false;
  std::int64_t head_dim = 0;  // 0 if it is not known
  double embedding_bytes = 0;
  double other_bytes = 0;  // of all tensors that are neither that nor in `layers`

  Engine engine = kEngines.front();
  std::vector<Layer> layers;  // in the order of a forward pass

  [[nodiscard]] std::int64_t linear_parameters() const;  // without those left out
};

// From a Hugging Face config.
Model read_model(const Field& config, const Engine& engine = kEngines.front());

// Without an engine, GGUF gets llama.cpp.
Model read_model(const Checkpoint& checkpoint, const std::optional<Engine>& engine = std::nullopt);

// A preset, its name on Hugging Face, a config.json, a checkpoint, or a folder that holds either.
Model load_model(const std::string& given, const std::optional<Engine>& engine = std::nullopt);

// Fills in the model's engine, its layers and its KV cache from its linears.
void arrange_layers(Model& model, const Engine& engine);

// Such as "qkv" for "k"; `role` itself if no engine fuses it.
std::string fused_role(const std::string& role);

struct Preset {
  std::string name;
  std::string alias;  // or empty
  std::string source;
};

std::vector<Preset> presets();

}  // namespace rvvtune
