// The tensors of a model's files, from their headers alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "input/json.h"

namespace rvvtune {

struct Tensor {
  std::string name;
  std::string type;                 // as our dtypes and types are named, where we have them
  std::vector<std::int64_t> shape;  // the outermost size first
  std::string file;
  std::int64_t offset = 0;  // from the start of the file, which holds all its bytes
  std::int64_t bytes = 0;
};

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

// `bytes` of the tensor's data, from `first` on.
std::vector<std::byte> read_data(const Tensor& tensor, std::int64_t first, std::int64_t bytes);

}  // namespace rvvtune
