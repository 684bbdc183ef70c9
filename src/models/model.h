// A model as its linear layers, from a preset, a config.json or a checkpoint.
#pragma once

#include "checkpoint/tensor.h"
#include "input/field.h"
#include "models/engine.h"
#include "models/routing.h"

namespace rvvtune {

struct Checkpoint;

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
enum class Encoding : std::uint8_t {
  unreadable,
  plain,
  int8,
  gptq,
  gptq_v2,
  awq,
  awq_gemv,
  packed_rows
};

// One matrix as the model's own code or file has it, or a stack of them.
struct Linear {
  std::string role;  // such as "k" or "expert_up"
  std::int64_t block = kNoBlock;
  std::int64_t n = 0;
  std::int64_t k = 0;
  bool bias = false;
  std::int64_t copies = 1;
  Routing routing = {};  // of its block, if it is an expert
  bool tied = false;
  Storage storage = {};

  // Only from a checkpoint.
  bool left_out = false;
  std::int64_t expert = 0;  // where each has tensors of its own
  Encoding encoding = Encoding::unreadable;
  bool transposed = false;
  std::map<std::string, Tensor> tensors = {};  // by the last part of their names

  // As one of `experts`, of which a token takes `chosen`.
  void route(std::int64_t experts, std::int64_t chosen);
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
  Routing routing = {};

  [[nodiscard]] bool is_head() const { return name == kHead; }

  // In a run of a batch. One call serves all the experts of a block.
  [[nodiscard]] std::int64_t calls() const {
    return std::max<std::int64_t>(1, calls_per_token / routing.y_rows(1));
  }
};

// Linear layers that no time includes, because they have no kernel or cannot be read.
struct LeftOut {
  std::string type;
  std::vector<std::string> roles = {};
  std::optional<std::int64_t> parameters = std::nullopt;  // none if their sizes are not known
  double bytes = 0;
  double share = 0;  // of the bytes of all linear layers
};

// How a token goes through one of the decoder's blocks.
struct Block {
  std::int64_t runs = 1;    // each with a KV cache of its own
  std::int64_t window = 0;  // the tokens that its attention looks back on; 0: all
  bool own_kv = true;       // it makes keys and values, and does not read those of another block
  bool caches = true;       // not if they go into a recurrent state, or are an image's
  std::int64_t heads = 0;   // of its queries; 0 if that is not known
};

// Of one block. The widths are in elements a token.
struct Attention {
  double runs;
  double window;  // as in Block
  double heads;
  double width;    // of the queries of all heads
  double cached;   // the keys and values that it reads
  double written;  // the same, or 0 if they are another block's
};

// The elements that a token adds to the KV caches, by their window.
using Caches = std::map<std::int64_t, std::int64_t>;

struct Model {
  std::string name;
  std::vector<std::string> files;  // none for a preset
  std::vector<std::string> notes;  // what was assumed, or cannot be honoured
  bool guessed = false;            // its family's rules are not known

  std::vector<Linear> linears;
  std::vector<LeftOut> left_out;
  std::optional<Storage> storage;  // of most weights; none for a config that does not say
  std::vector<Block> blocks;       // decoder layers
  std::int64_t embedding_elements = 0;
  double embedding_bytes = 0;  // 0 if its type is not known
  Caches kv_caches;

  // Only from a checkpoint.
  bool has_weights = false;
  bool is_gguf = false;
  std::int64_t head_dim = 0;                  // 0 if it is not known
  std::map<std::string, double> other_bytes;  // of all tensors that are neither the embedding nor
                                              // in `layers`, by what they are

  Engine engine = kEngines.front();
  std::vector<Layer> layers;  // in the order of a forward pass

  [[nodiscard]] std::int64_t linear_parameters() const;  // without those left out
  [[nodiscard]] std::int64_t runs_of(const Linear& linear) const {
    return linear.block == kNoBlock ? 1 : blocks.at(static_cast<std::size_t>(linear.block)).runs;
  }

  // That the engine keeps for one sequence of so many tokens.
  [[nodiscard]] double kv_elements(std::int64_t tokens) const;
};

// From a Hugging Face config.
Model read_model(const Field& config, const Engine& engine = kEngines.front());

// Without an engine, GGUF gets llama.cpp.
Model read_model(const Checkpoint& checkpoint, const std::optional<Engine>& engine = std::nullopt);

// A preset, its name on Hugging Face, a config.json, a checkpoint, or a folder that holds either.
Model load_model(const std::string& given, const std::optional<Engine>& engine = std::nullopt);

// Fills in the model's engine and its layers from its linears and its blocks.
void arrange_layers(Model& model, const Engine& engine);

Caches kv_caches_of(const Model& model);

// For each block that has any.
std::vector<Attention> attention_of(const Model& model);

// Such as "qkv" for "k"; `role` itself if no engine fuses it.
std::string fused_role(const std::string& role);

struct Preset {
  std::string name;
  std::string alias;  // or empty
  std::string source;
};

std::vector<Preset> presets();

}  // namespace rvvtune
