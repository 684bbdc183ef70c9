// The tensors of a model's files, from their headers alone.
#pragma once

#include "checkpoint/tensor.h"
#include "input/json.h"

namespace rvvtune {

struct Checkpoint {
  std::vector<std::string> files;
  std::vector<Tensor> tensors;
  bool is_gguf = false;

  // The config.json beside safetensors files, or GGUF's metadata on its architecture. That is named
  // by `model_type`, and a key such as llama.attention.head_count becomes attention_head_count.
  Json config = Json::object();
};

// The file to give read_checkpoint for a path: the path itself, or a folder's weights. It is empty
// where the path means a config.json, and a note then says if weights were passed over.
std::string find_checkpoint(const std::filesystem::path& path, std::vector<std::string>& notes);

// A GGUF file, a safetensors file or an index of them. A part of a split file stands for all parts.
Checkpoint read_checkpoint(const std::string& file);

}  // namespace rvvtune
