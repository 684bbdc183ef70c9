#include "workload/model.h"

#include <algorithm>
#include <set>

#include "formats/geometry.h"
#include "input/error.h"
#include "workload/families.h"
#include "workload/quantization.h"

namespace rvvtune {
namespace {

constexpr std::int64_t kMostBlocks = 4096;

class LayerList {
 public:
  explicit LayerList(const DecoderConfig& config)
      : config_(config),
        hidden_(config.size("hidden_size")),
        heads_(config.size("num_attention_heads")),
        blocks_(config.size("num_hidden_layers")) {
    if (blocks_ > kMostBlocks) {
      throw InputError("{}: num_hidden_layers is {}, above {}", config.place(), blocks_,
                       kMostBlocks);
    }
  }

  Model build() && {
    if (config_.find("kv_lora_rank")) {
      add_latent_attention();
    } else {
      add_attention();
    }
    add_mlps();
    // OPT may project its output down before the head.
    add("lm_head", config_.size("vocab_size"), config_.size_or("word_embed_proj_dim", hidden_),
        config_.has("head_bias"), 1);
    model_.layers.back().tied = config_.tied();
    model_.blocks = blocks_;
    return std::move(model_);
  }

 private:
  void add(const std::string& name, std::int64_t n, std::int64_t k, bool bias, std::int64_t calls) {
    if (n > rvvgemm::kMaxSize || k > rvvgemm::kMaxSize) {
      throw InputError("{}: its sizes make {} {} x {}, which no model has", config_.place(), name,
                       n, k);
    }
    if (calls > 0) {
      model_.layers.push_back({name, n, k, bias, calls, false});
    }
  }

  void add_attention() {
    if (!config_.find("head_dim") && hidden_ % heads_ != 0) {
      throw InputError(
          "{}: num_attention_heads ({}) does not divide hidden_size ({}), and there is "
          "no head_dim",
          config_.place(), heads_, hidden_);
    }
    const std::int64_t head_dim = config_.size_or("head_dim", hidden_ / heads_);
    std::int64_t kv_heads = config_.has("multi_query") ? 1 : heads_;
    if (config_.has("grouped")) {
      kv_heads = config_.size_or("num_key_value_heads", heads_);
    }
    if (heads_ % kv_heads != 0) {
      throw InputError("{}: num_key_value_heads ({}) does not divide num_attention_heads ({})",
                       config_.place(), kv_heads, heads_);
    }
    add("qkv", (heads_ + 2 * kv_heads) * head_dim, hidden_, config_.has("qkv_bias"), blocks_);
    add("o", hidden_, heads_ * head_dim, config_.has("o_bias"), blocks_);
  }

  // DeepSeek's MLA. Only the projections from and to the hidden state can have a bias.
  void add_latent_attention() {
    const bool bias = config_.has("qkv_bias");
    const std::int64_t rope = config_.size("qk_rope_head_dim");
    const std::int64_t nope = config_.size("qk_nope_head_dim");
    const std::int64_t value = config_.size("v_head_dim");
    const std::int64_t kv_rank = config_.size("kv_lora_rank");
    if (const std::int64_t q_rank = config_.size_or("q_lora_rank", 0); q_rank != 0) {
      add("q_a", q_rank, hidden_, bias, blocks_);
      add("q_b", heads_ * (nope + rope), q_rank, false, blocks_);
    } else {
      add("q", heads_ * (nope + rope), hidden_, false, blocks_);
    }
    add("kv_a", kv_rank + rope, hidden_, bias, blocks_);
    add("kv_b", heads_ * (nope + value), kv_rank, false, blocks_);
    add("o", hidden_, heads_ * value, config_.has("o_bias"), blocks_);
  }

  void add_mlp(const std::string& prefix, std::int64_t width, std::int64_t calls) {
    const bool gated = config_.has("gated");
    const bool bias = config_.has("mlp_bias");
    add(prefix + (gated ? "gate_up" : "up"), gated ? 2 * width : width, hidden_, bias, calls);
    add(prefix + "down", hidden_, width, bias, calls);
  }

  [[nodiscard]] std::int64_t dense_width() const {
    return config_.has("four_times_wider") ? config_.size_or("intermediate_size", 4 * hidden_)
                                           : config_.size("intermediate_size");
  }

  // DeepSeek and Qwen each have their own keys for which blocks keep a dense MLP.
  [[nodiscard]] std::int64_t blocks_with_experts() const {
    std::set<std::int64_t> dense;
    if (const auto listed = config_.find("mlp_only_layers")) {
      for (const Field& block : listed->items()) {
        dense.insert(block.integer(0, kMostBlocks));
      }
    }
    const std::int64_t every = config_.size_or("moe_layer_freq", 1);
    const std::int64_t step = config_.size_or("decoder_sparse_step", 1);
    std::int64_t count = 0;
    for (std::int64_t block = config_.size_or("first_k_dense_replace", 0, 0); block < blocks_;
         ++block) {
      count += block % every == 0 && (block + 1) % step == 0 && !dense.contains(block) ? 1 : 0;
    }
    return count;
  }

  void add_mlps() {
    std::int64_t experts = 0;
    for (const char* key : {"n_routed_experts", "num_experts", "num_local_experts"}) {
      experts = std::max(experts, config_.size_or(key, 0, 0));
    }
    const std::int64_t sparse = experts == 0 ? 0 : blocks_with_experts();
    if (sparse < blocks_) {
      add_mlp("", dense_width(), blocks_ - sparse);
    }
    if (sparse == 0) {
      return;
    }
    const std::int64_t chosen = config_.size("num_experts_per_tok");
    if (chosen > experts) {
      throw InputError("{}: num_experts_per_tok is {}, of only {} experts", config_.place(), chosen,
                       experts);
    }
    const std::int64_t width = config_.find("moe_intermediate_size")
                                   ? config_.size("moe_intermediate_size")
                                   : dense_width();
    add("router", experts, hidden_, false, sparse);
    add_mlp("expert_", width, sparse * chosen);
    const std::int64_t shared = config_.size_or(
        "shared_expert_intermediate_size", config_.size_or("n_shared_experts", 0, 0) * width, 0);
    if (shared != 0) {
      add_mlp("shared_", shared, sparse);
    }
  }

  const DecoderConfig& config_;
  std::int64_t hidden_;
  std::int64_t heads_;
  std::int64_t blocks_;
  Model model_;
};

}  // namespace

Model read_model(const Field& config) {
  std::vector<std::string> notes;
  const DecoderConfig decoder(config, notes);
  Model model = LayerList(decoder).build();
  model.notes = std::move(notes);
  constexpr std::string_view kKey = "quantization_config";
  if (const auto field = config.find(kKey) ? config.find(kKey) : decoder.find(kKey)) {
    model.quantization = read_quantization(*field, model.notes);
  }
  for (Layer& layer : model.layers) {
    layer.unquantized = model.quantization &&
                        std::ranges::count(model.quantization->unquantized_layers, layer.name) != 0;
  }
  return model;
}

}  // namespace rvvtune
