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
constexpr std::array<std::uint64_t, 13> kValueBytes{1, 1, 2, 2, 4, 4, 4, 1, 1, 0, 8, 8, 8};

// A text, a number or an array of numbers, as the file has it.
struct RawValue {
  std::uint32_t type;
  std::string bytes;
  bool is_array = false;
};
using Metadata = std::map<std::string, RawValue>;

std::string read_name(HeaderFile& file) {
  const auto bytes = file.number<std::uint64_t>();
  std::string name = file.text(bytes);
  if (bytes > kMostNameBytes) {
    file.above_limit(kMostNameBytes, "bytes in a name");
  }
  return name;
}

std::uint32_t read_value_type(HeaderFile& file) {
  const auto type = file.number<std::uint32_t>();
  if (type >= kValueBytes.size()) {
    file.damaged("at byte {}, a value has the unknown type {}", file.position(), type);
  }
  return type;
}

// None for what cannot describe a model: long arrays, such as a tokenizer's, and long texts. ggml
// itself reads no array of arrays.
std::optional<RawValue> read_value(HeaderFile& file) {
  constexpr std::uint64_t kMostItems = 1 << 23;
  constexpr std::uint64_t kMostKept = 1024;
  std::uint32_t type = read_value_type(file);
  const bool is_array = type == kArray;
  type = is_array ? read_value_type(file) : type;
  const auto count = is_array || type == kString ? file.number<std::uint64_t>() : 1;
  if (type == kArray || (is_array && std::cmp_greater(count, file.size()))) {
    file.damaged("at byte {}, an array has {} items of type {}", file.position(), count, type);
  }
  if (is_array && count > kMostItems) {
    file.above_limit(kMostItems, "items in an array");
  }
  if (is_array && type == kString) {
    for (std::uint64_t i = 0; i < count; ++i) {
      file.skip(file.number<std::uint64_t>());
    }
    return std::nullopt;
  }
  if (count > kMostKept) {
    file.skip(count * kValueBytes[type]);
    return std::nullopt;
  }
  return RawValue{type, file.text(count * kValueBytes[type]), is_array};
}

template <class T>
Json number_at(const char* bytes) {
  T number{};
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

Json decoded(const RawValue& value) {
  constexpr std::array<Json (*)(const char*), kValueBytes.size()> kReaders{number_at<std::uint8_t>,
                                                                           number_at<std::int8_t>,
                                                                           number_at<std::uint16_t>,
                                                                           number_at<std::int16_t>,
                                                                           number_at<std::uint32_t>,
                                                                           number_at<std::int32_t>,
                                                                           number_at<float>,
                                                                           number_at<std::uint8_t>,
                                                                           nullptr,
                                                                           nullptr,
                                                                           number_at<std::uint64_t>,
                                                                           number_at<std::int64_t>,
                                                                           number_at<double>};
  if (value.type == kString) {
    return value.bytes;
  }
  Json items = Json::array();
  for (std::size_t at = 0; at < value.bytes.size(); at += kValueBytes[value.type]) {
    items.push_back(kReaders[value.type](&value.bytes[at]));
  }
  return value.is_array ? items : items[0];
}

std::int64_t whole_number(const Metadata& metadata, const std::string& key, std::int64_t usual) {
  const Json number = metadata.contains(key) ? decoded(metadata.at(key)) : Json();
  return number.is_number_integer() ? number.get<std::int64_t>() : usual;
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

// Only the first part of a split file names its architecture.
void describe_model(const HeaderFile& file, const Metadata& metadata, Json& config) {
  constexpr std::size_t kMostKeys = 4096;
  const auto architecture = metadata.find("general.architecture");
  if (architecture == metadata.end() || architecture->second.type != kString) {
    return;
  }
  const std::string prefix = architecture->second.bytes + ".";
  for (const auto& [key, value] : metadata) {
    if (key.starts_with(prefix)) {
      std::string name = key.substr(prefix.size());
      std::ranges::replace(name, '.', '_');
      config[name] = decoded(value);
    }
    if (config.size() > kMostKeys) {
      file.above_limit(kMostKeys, "values on its architecture");
    }
  }
  config["model_type"] = architecture->second.bytes;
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
  if (std::cmp_greater(std::max(tensor_count, value_count), file.size())) {
    file.damaged("it claims {} tensors and {} values, so it is truncated or false", tensor_count,
                 value_count);
  }
  if (std::max(tensor_count, value_count) > kMostTensors) {
    file.above_limit(kMostTensors, tensor_count > kMostTensors ? "tensors" : "values");
  }
  Metadata metadata;
  for (std::uint64_t i = 0; i < value_count; ++i) {
    const std::string key = read_name(file);
    if (std::optional<RawValue> value = read_value(file)) {
      metadata.emplace(key, *std::move(value));
    }
  }
  std::vector<Tensor> tensors;
  while (tensors.size() < tensor_count) {
    tensors.push_back(read_tensor(file));
  }
  constexpr std::int64_t kUsualAlignment = 32;
  const std::int64_t alignment = whole_number(metadata, "general.alignment", kUsualAlignment);
  if (alignment > kMostHeaderBytes || alignment <= 0 ||
      !std::has_single_bit(static_cast<std::uint64_t>(alignment))) {
    file.damaged("its alignment is {}", alignment);
  }
  const std::int64_t data_start = (file.position() + alignment - 1) / alignment * alignment;
  give_unknown_types_their_room(tensors, file.size() - data_start);
  file.add_tensors(std::move(tensors), data_start, checkpoint);
  describe_model(file, metadata, checkpoint.config);
  return whole_number(metadata, "split.count", 1);
}

}  // namespace rvvtune
