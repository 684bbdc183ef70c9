// Finds the files that make up a checkpoint.
#include "checkpoint/checkpoint.h"

#include <set>

#include "checkpoint/header_file.h"
#include "input/json_stream.h"
#include "input/words.h"

namespace rvvtune {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIndex = ".safetensors.index.json";
constexpr std::size_t kMostFiles = 10'000;

bool ends_in(const fs::path& path, std::string_view ending) {
  return lower_case(path.filename().string()).ends_with(ending);
}

// Ollama and Hugging Face's cache name files by their hash.
bool is_gguf(const fs::path& path) {
  return ends_in(path, ".gguf") || opening_of(path).starts_with("GGUF");
}

// All the files of which one such as model-00002-of-00003.gguf is a part, or else just that.
std::vector<std::string> parts_of(const fs::path& path) {
  constexpr std::size_t kDigits = 5;
  constexpr std::string_view kOf = "-of-";
  const std::string name = path.string();
  const std::size_t of = name.rfind(kOf);
  const auto is_number = [&](std::size_t first) {
    return name.find_first_not_of("0123456789", first) == first + kDigits;
  };
  if (of == std::string::npos || of < name.size() - path.filename().string().size() + kDigits ||
      !is_number(of - kDigits) || !is_number(of + kOf.size())) {
    return {name};
  }
  std::vector<std::string> parts;
  for (int part = 1; part <= std::max(1, std::stoi(name.substr(of + kOf.size(), kDigits)));
       ++part) {
    parts.push_back(fmt::format("{}{:05}{}", name.substr(0, of - kDigits), part, name.substr(of)));
  }
  return parts;
}

std::vector<std::string> shards_of(const fs::path& index) {
  std::set<std::string> names;
  for_each_scalar(read_file(index, kMostHeaderBytes), index.string(),
                  [&](std::span<const std::string> keys, const Json& value) {
                    if (keys.size() == 2 && keys[0] == "weight_map" && names.size() < kMostFiles) {
                      names.insert(Field(value, index.string() + ": weight_map").text());
                    }
                  });
  if (names.empty()) {
    throw InputError("{}: its weight_map names no file", index.string());
  }
  return mapped(names,
                [&](const std::string& name) { return (index.parent_path() / name).string(); });
}

// The first part of each file with this ending. llama.cpp keeps a vision tower as mmproj*.gguf.
std::set<std::string> files_in(const fs::path& folder, std::string_view ending) {
  std::set<std::string> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (ends_in(name, ending) && !name.starts_with('.') && !name.starts_with("mmproj")) {
      found.insert(parts_of(entry.path()).front());
    }
  }
  return found;
}

std::string find_in_folder(const fs::path& folder, std::vector<std::string>& notes) {
  std::error_code ignored;
  const bool has_config = fs::exists(folder / "config.json", ignored);
  std::set<std::string> found = files_in(folder, kIndex);
  found = found.empty() ? files_in(folder, ".safetensors") : found;
  found = found.empty() && !has_config ? files_in(folder, ".gguf") : found;
  for (const char* usual : {"model.safetensors", "model.safetensors.index.json"}) {
    found = found.contains(folder / usual) ? std::set<std::string>{folder / usual} : found;
  }
  if (found.empty()) {
    return "";
  }
  if (found.size() > 1 && !has_config) {
    throw InputError("{} holds several checkpoints; give one of {}", folder.string(),
                     joined(found, ", "));
  }
  std::string first = *found.begin();
  const auto is_there = [&](const std::string& file) {
    return fs::exists(file, ignored) && !is_lfs_pointer(file);
  };
  if (!has_config ||
      (found.size() == 1 && is_there(first) &&
       (!ends_in(first, kIndex) || std::ranges::any_of(shards_of(first), is_there)))) {
    return first;
  }
  notes.push_back(fmt::format(
      "the weights in {} are {}, so the layers come from its config.json", folder.string(),
      found.size() > 1 ? "of several checkpoints" : "missing or Git LFS pointers"));
  return "";
}

}  // namespace

std::string find_checkpoint(const fs::path& path, std::vector<std::string>& notes) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    return find_in_folder(path, notes);
  }
  const bool holds_weights = is_gguf(path) || ends_in(path, ".safetensors") ||
                             ends_in(path, kIndex) || is_lfs_pointer(path);
  return holds_weights ? path.string() : "";
}

Checkpoint read_checkpoint(const std::string& file) {
  const HeaderFile is_readable(file);
  Checkpoint checkpoint;
  checkpoint.is_gguf = is_gguf(file);
  const std::vector<std::string> parts = ends_in(file, kIndex) ? shards_of(file) : parts_of(file);
  for (const std::string& part : parts) {
    HeaderFile header(part);
    if (!checkpoint.is_gguf) {
      read_safetensors(header, checkpoint);
    } else if (const std::int64_t count = read_gguf(header, checkpoint);
               count > std::ssize(parts)) {
      throw InputError("{}: it is one of {} parts, whose names must end as in -00001-of-{:05}.gguf",
                       part, count, count);
    }
  }
  if (ends_in(file, kIndex)) {
    checkpoint.files.push_back(file);
  } else if (!checkpoint.is_gguf) {  // an index belongs to the checkpoint, though it was not read
    const fs::path folder = fs::path(file).parent_path();
    std::ranges::copy(files_in(folder.empty() ? "." : folder, kIndex),
                      std::back_inserter(checkpoint.files));
  }
  std::error_code ignored;
  if (const fs::path config = fs::path(file).replace_filename("config.json");
      !checkpoint.is_gguf && fs::exists(config, ignored)) {
    checkpoint.config = read_json(config, kMostSettingsBytes);
    checkpoint.files.push_back(config);
  }
  return checkpoint;
}

std::vector<std::byte> read_data(const Tensor& tensor, std::int64_t first, std::int64_t bytes) {
  if (first + bytes > tensor.bytes) {
    throw InputError("{}: the tensor {:?} is too small for the others of its layer", tensor.file,
                     tensor.name);
  }
  std::vector<std::byte> data(static_cast<std::size_t>(bytes));
  std::ifstream stream(tensor.file, std::ios::binary);
  if (!stream.seekg(tensor.offset + first).read(reinterpret_cast<char*>(data.data()), bytes)) {
    throw InputError("{}: cannot read the tensor {:?}", tensor.file, tensor.name);
  }
  return data;
}

}  // namespace rvvtune
