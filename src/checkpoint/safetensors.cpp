// The header of a safetensors file: its length, then JSON with each tensor's type, shape and place.
#include <map>

#include "checkpoint/header_file.h"
#include "input/json_stream.h"
#include "input/words.h"

namespace rvvtune {
namespace {

struct Entry {
  std::string dtype;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> offsets;
};

std::map<std::string, Entry> read_entries(HeaderFile& file) {
  const std::string header = file.text(file.number<std::uint64_t>());
  std::map<std::string, Entry> entries;
  for_each_scalar(header, file.name(), [&](std::span<const std::string> keys, const Json& value) {
    if (!keys.empty() && keys[0] == "__metadata__") {
      return;
    }
    if (keys.size() != 2) {
      file.damaged("it is not an object of tensors");
    }
    if (keys[0].size() > kMostNameBytes) {
      file.above_limit(kMostNameBytes, "bytes in a name");
    }
    Entry& entry = entries[keys[0]];
    if (entries.size() > kMostTensors) {
      file.above_limit(kMostTensors, "tensors");
    }
    const Field field(value, fmt::format("{}: {} of {:?}", file.name(), keys[1], keys[0]));
    if (keys[1] == "dtype") {
      entry.dtype = field.text().substr(0, kMostNameBytes);
    } else if (keys[1] == "shape" || keys[1] == "data_offsets") {
      std::vector<std::int64_t>& list = keys[1] == "shape" ? entry.shape : entry.offsets;
      list.push_back(field.integer(0, std::int64_t{1} << 53));
      if (list.size() > kMostDimensions) {
        file.above_limit(kMostDimensions,
                         fmt::format("numbers in the {} of {:?}", keys[1], keys[0]));
      }
    }
  });
  return entries;
}

}  // namespace

void read_safetensors(HeaderFile& file, Checkpoint& checkpoint) {
  // Our name for each type whose data we may read, and its bytes.
  static const std::map<std::string, std::pair<const char*, std::int64_t>> kTypes{
      {"F32", {"fp32", 4}}, {"BF16", {"bf16", 2}}, {"F16", {"fp16", 2}},  {"I8", {"int8", 1}},
      {"U8", {"uint8", 1}}, {"I32", {"int32", 4}}, {"U32", {"uint32", 4}}};
  std::vector<Tensor> tensors;
  for (const auto& [name, entry] : read_entries(file)) {
    if (entry.dtype.empty() || entry.offsets.size() != 2 || entry.offsets[0] > entry.offsets[1]) {
      file.damaged("the tensor {:?} lacks a dtype, or two rising data_offsets", name);
    }
    const auto type = kTypes.find(entry.dtype);
    const bool known = type != kTypes.end();
    const Tensor& tensor = tensors.emplace_back(
        Tensor{name, known ? type->second.first : lower_case(entry.dtype), entry.shape, "",
               entry.offsets[0], entry.offsets[1] - entry.offsets[0]});
    if (const std::int64_t bytes = file.bytes_of(tensor, 1, known ? type->second.second : 0);
        known && bytes != tensor.bytes) {
      file.damaged("the tensor {:?} has {} bytes, and its shape needs {}", name, tensor.bytes,
                   bytes);
    }
  }
  file.add_tensors(std::move(tensors), file.position(), checkpoint);
}

}  // namespace rvvtune
