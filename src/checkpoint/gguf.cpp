// The header of a GGUF file, as ggml's docs/gguf.md describes it.
#include <bit>
#include <map>

#include "checkpoint/header_file.h"

namespace rvvtune {
namespace {

struct GgmlType {
  std::uint32_t id;
  const char* name;
  std::int64_t block_k;
  std::int64_t block_bytes;
};

constexpr std::array<GgmlType, 33> kGgmlTypes{{
    {0, "fp32", 1, 4},        {1, "fp16", 1, 2},        {2, "q4_0", 32, 18},
    {3, "q4_1", 32, 20},      {6, "q5_0", 32, 22},      {7, "q5_1", 32, 24},
    {8, "q8_0", 32, 34},      {10, "q2_k", 256, 84},    {11, "q3_k", 256, 110},
    {12, "q4_k", 256, 144},   {13, "q5_k", 256, 176},   {14, "q6_k", 256, 210},
    {15, "q8_k", 256, 292},   {16, "iq2_xxs", 256, 66}, {17, "iq2_xs", 256, 74},
    {18, "iq3_xxs", 256, 98}, {19, "iq1_s", 256, 50},   {20, "iq4_nl", 32, 18},
    {21, "iq3_s", 256, 110},  {22, "iq2_s", 256, 82},   {23, "iq4_xs", 256, 136},
    {24, "int8", 1, 1},       {25, "int16", 1, 2},      {26, "int32", 1, 4},
    {27, "int64", 1, 8},      {28, "fp64", 1, 8},       {29, "iq1_m", 256, 56},
    {30, "bf16", 1, 2},       {34, "tq1_0", 256, 54},   {35, "tq2_0", 256, 66},
    {39, "mxfp4", 32, 17},    {40, "nvfp4", 64, 36},    {41, "q1_0", 128, 18},
}};

// The types of metadata.
constexpr std::uint32_t kString = 8;
constexpr std::uint32_t kArray = 9;
constexpr std::array<std::uint64_t, 13> kValueBytes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

// Whole numbers by their key, without the architecture's name that most keys start with.
using Metadata = std::map<std::string, std::int64_t>;

std::string read_name(HeaderFile& file) {
  const auto bytes = file.number<std::uint64_t>();
  if (bytes > kMostNameBytes) {
    file.damaged("at byte {}, a name has {} bytes", file.position(), bytes);
  }
  return file.text(bytes);
}

std::uint32_t read_value_type(HeaderFile& file) {
  const auto type = file.number<std::uint32_t>();
  if (type >= kValueBytes.size()) {
    file.damaged("at byte {}, a value has the unknown type {}", file.position(), type);
  }
  return type;
}

// ggml itself reads no array of arrays.
void skip_array(HeaderFile& file) {
  constexpr std::uint64_t kMostItems = 1 << 23;
  const std::uint32_t type = read_value_type(file);
  const auto count = file.number<std::uint64_t>();
  if (count > kMostItems || type == kArray) {
    file.damaged("at byte {}, an array has {} items of type {}", file.position(), count, type);
  }
  file.skip(count * kValueBytes[type]);
  for (std::uint64_t i = 0; type == kString && i < count; ++i) {
    file.skip(file.number<std::uint64_t>());
  }
}

Metadata read_metadata(HeaderFile& file, std::uint64_t count) {
  Metadata metadata;
  for (; count != 0; --count) {
    const std::string key = read_name(file);
    if (const std::uint32_t type = read_value_type(file); type == kArray) {
      skip_array(file);
    } else if (type == kString) {
      file.skip(file.number<std::uint64_t>());
    } else {
      std::int64_t value = 0;
      std::memcpy(&value, file.text(kValueBytes[type]).data(), kValueBytes[type]);
      metadata[key.starts_with("split.") ? key : key.substr(key.find('.') + 1)] = value;
    }
  }
  return metadata;
}

// A type that is newer than our list has no bytes yet.
Tensor read_tensor(HeaderFile& file) {
  Tensor tensor;
  tensor.name = read_name(file);
  const auto dimensions = file.number<std::uint32_t>();
  if (dimensions > kMostDimensions) {
    file.damaged("the tensor {:?} has {} dimensions", tensor.name, dimensions);
  }
  for (std::uint32_t i = 0; i < dimensions; ++i) {
    tensor.shape.insert(tensor.shape.begin(), file.number<std::int64_t>());
  }
  const auto id = file.number<std::uint32_t>();
  const auto* const type = std::ranges::find(kGgmlTypes, id, &GgmlType::id);
  const bool known = type != kGgmlTypes.end();
  tensor.type = known ? type->name : fmt::format("ggml's type {}", id);
  tensor.bytes = file.bytes_of(tensor, known ? type->block_k : 1, known ? type->block_bytes : 0);
  tensor.offset = file.number<std::int64_t>();
  return tensor;
}

void give_unknown_types_their_room(std::vector<Tensor>& tensors, std::int64_t data_bytes) {
  std::ranges::sort(tensors, std::greater(), &Tensor::offset);
  for (Tensor& tensor : tensors) {
    if (tensor.type.starts_with("ggml") && tensor.offset >= 0 && tensor.offset < data_bytes) {
      tensor.bytes = data_bytes - tensor.offset;
    }
    data_bytes = tensor.offset;
  }
}

void describe_model(const Metadata& metadata, Json& config) {
  for (const auto& [ours, theirs] : {std::pair("num_experts_per_tok", "expert_used_count"),
                                     std::pair("hidden_size", "embedding_length"),
                                     std::pair("num_attention_heads", "attention.head_count"),
                                     std::pair("head_dim", "attention.key_length")}) {
    if (metadata.contains(theirs)) {
      config[ours] = metadata.at(theirs);
    }
  }
  // The blocks that predict further tokens come last, and do not run.
  if (metadata.contains("block_count") && metadata.contains("nextn_predict_layers")) {
    config["num_hidden_layers"] = static_cast<double>(metadata.at("block_count")) -
                                  static_cast<double>(metadata.at("nextn_predict_layers"));
  }
}

}  // namespace

std::int64_t read_gguf(HeaderFile& file, Checkpoint& checkpoint) {
  if (file.text(4) != "GGUF") {
    throw InputError("{}: it is no GGUF file, since it does not start with GGUF", file.name());
  }
  if (const auto version = file.number<std::uint32_t>(); version != 2 && version != 3) {
    throw InputError(
        "{}: it is {}, and only little-endian GGUF of version 2 or 3 can be read", file.name(),
        version > 0xffff ? "big-endian or damaged" : fmt::format("version {}", version));
  }
  const auto tensor_count = file.number<std::uint64_t>();
  const auto value_count = file.number<std::uint64_t>();
  if (std::max(tensor_count, value_count) > kMostTensors) {
    file.damaged("it claims {} tensors and {} values", tensor_count, value_count);
  }
  Metadata metadata = read_metadata(file, value_count);
  std::vector<Tensor> tensors;
  while (tensors.size() < tensor_count) {
    tensors.push_back(read_tensor(file));
  }
  constexpr std::int64_t kUsualAlignment = 32;
  const std::int64_t alignment = metadata.emplace("alignment", kUsualAlignment).first->second;
  if (alignment > kMostHeaderBytes || alignment <= 0 ||
      !std::has_single_bit(static_cast<std::uint64_t>(alignment))) {
    file.damaged("its alignment is {}", alignment);
  }
  const std::int64_t data_start = (file.position() + alignment - 1) / alignment * alignment;
  give_unknown_types_their_room(tensors, file.size() - data_start);
  file.add_tensors(std::move(tensors), data_start, checkpoint);
  describe_model(metadata, checkpoint.config);
  return metadata["split.count"];
}

}  // namespace rvvtune
