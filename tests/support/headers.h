// The header of a small decoder's checkpoint, for tests to change. It has no file and no data.
#pragma once

#include <functional>
#include <numeric>

#include "support/checkpoints.h"

namespace rvvtune::test {

using Shape = std::vector<std::int64_t>;

struct Part {
  std::string name;
  std::string type;
  Shape shape;
};

// How a quantiser stores a weight of N by K.
using Packing = std::function<std::vector<Part>(std::int64_t n, std::int64_t k)>;

inline std::vector<Part> as_floats(std::int64_t n, std::int64_t k) {
  return {{"weight", "bf16", {n, k}}};
}

struct Header : Checkpoint {
  Header& with(const std::string& name, const Shape& shape, const std::string& type = "bf16") {
    tensors.push_back(
        {name, type, shape, "file", 0,
         std::accumulate(shape.begin(), shape.end(), std::int64_t{2}, std::multiplies())});
    return *this;
  }

  Header& without(const std::string& start_of_name) {
    std::erase_if(tensors, [&](const Tensor& one) { return one.name.starts_with(start_of_name); });
    return *this;
  }

  Header& keys(const std::string& json) {
    config.update(parse_json(json, ""));
    return *this;
  }

  [[nodiscard]] Model model() const { return read_model(*this, kLlamaCpp); }
};

// It is 128 wide, with four heads, two of them for keys and values, and an MLP of 256.
inline Header decoder(bool is_gguf, int blocks, const Packing& packing) {
  Header header;
  header.files = {"file"};
  header.is_gguf = is_gguf;
  for (int block = 0; block < blocks; ++block) {
    for (const auto& [own, gguf, n, k] : {std::tuple("self_attn.q_proj", "attn_q", 128, 128),
                                          std::tuple("self_attn.k_proj", "attn_k", 64, 128),
                                          std::tuple("self_attn.v_proj", "attn_v", 64, 128),
                                          std::tuple("self_attn.o_proj", "attn_output", 128, 128),
                                          std::tuple("mlp.gate_proj", "ffn_gate", 256, 128),
                                          std::tuple("mlp.up_proj", "ffn_up", 256, 128),
                                          std::tuple("mlp.down_proj", "ffn_down", 128, 256)}) {
      for (const Part& part : packing(n, k)) {
        header.with(fmt::format("{}.{}.{}.{}", is_gguf ? "blk" : "model.layers", block,
                                is_gguf ? gguf : own, part.name),
                    part.shape, part.type);
      }
    }
  }
  header.with(is_gguf ? "token_embd.weight" : "model.embed_tokens.weight", {320, 128});
  return header.with(is_gguf ? "output.weight" : "lm_head.weight", {320, 128});
}

inline Header safetensors_decoder(const Packing& packing = as_floats) {
  return decoder(false, 2, packing)
      .keys(R"({"model_type": "llama", "hidden_size": 128, "intermediate_size": 256,
      "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 320})");
}

inline Header gguf_decoder(const std::string& architecture, int blocks = 2) {
  return decoder(true, blocks, as_floats)
      .keys(Json{{"model_type", architecture}, {"block_count", blocks}}.dump());
}

}  // namespace rvvtune::test
