// Finds the model that a name or a path means.
#include <filesystem>

#include "checkpoint/checkpoint.h"
#include "input/embedded.h"
#include "input/error.h"
#include "input/json.h"
#include "input/words.h"
#include "models/model.h"

namespace rvvtune {
namespace {

bool names_a_model_file(const std::filesystem::path& name) {
  const std::string extension = lower_case(name.extension().string());
  return extension == ".json" || extension == ".gguf" || extension == ".safetensors";
}

// Such as "Qwen/Qwen2.5-1.5B", where there is no folder Qwen.
bool is_hub_name(const std::filesystem::path& name) {
  std::error_code ignored;
  return name.is_relative() && std::distance(name.begin(), name.end()) == 2 &&
         name.has_filename() && !names_a_model_file(name) &&
         !std::filesystem::exists(name.parent_path(), ignored);
}

// A model that was tuned to follow instructions has the layers of its base.
std::string base_model(const std::string& hub_name) {
  std::string name = lower_case(hub_name);
  for (const std::string_view suffix : {"-instruct", "-it"}) {
    if (name.ends_with(suffix)) {
      name.erase(name.rfind(suffix));
    }
  }
  return name;
}

std::string preset_of(const std::string& hub_name) {
  for (const Preset& preset : presets()) {
    if (base_model(preset.source) == base_model(hub_name)) {
      return preset.name;
    }
  }
  throw InputError(
      "{0} is no file, folder or preset, and nothing is downloaded. If it is on Hugging Face, run "
      "hf download {0} config.json --local-dir {1}, and give --model ./{1}",
      hub_name, std::filesystem::path(hub_name).filename().string());
}

// A file with a usual name is called after its folder.
std::string name_of(const std::filesystem::path& file) {
  const std::filesystem::path whole = std::filesystem::absolute(file).lexically_normal();
  const std::string name = whole.filename();
  const bool usual =
      name == "config.json" || name.starts_with("model.safetensors") || name.starts_with("model-0");
  constexpr std::string_view kPart = "-00001-of-00002";
  const std::string stem = whole.stem();
  const bool is_part = stem.size() > kPart.size() && stem.rfind("-of-") == stem.size() - 9;
  return usual ? whole.parent_path().filename().string()
               : stem.substr(0, stem.size() - (is_part ? kPart.size() : 0));
}

Model load_path(const std::filesystem::path& path, const std::optional<Engine>& engine) {
  std::vector<std::string> notes;
  std::string file = find_checkpoint(path, notes);
  Model model;
  if (!file.empty()) {
    model = read_model(read_checkpoint(file), engine);
  } else {
    std::error_code ignored;
    file = std::filesystem::is_directory(path, ignored) ? path / "config.json" : path;
    const Json config = read_json(file, kMostSettingsBytes);
    model = read_model(Field(config, file), engine.value_or(kEngines.front()));
    model.files = {file};
  }
  model.notes.insert(model.notes.end(), notes.begin(), notes.end());
  model.name = name_of(file);
  return model;
}

}  // namespace

std::vector<Preset> presets() {
  std::vector<Preset> all;
  for (const std::string& name : embedded_names("models")) {
    const Json config = embedded_json("models", name);
    all.push_back({name, config.value("alias", ""), config.value("source", "")});
  }
  return all;
}

Model load_model(const std::string& given, const std::optional<Engine>& engine) {
  const std::string name_or_path = is_hub_name(given) ? preset_of(given) : given;
  std::vector<std::string> names;
  std::vector<std::string> files;
  for (const Preset& preset : presets()) {
    for (const std::string& name : {preset.alias, preset.name}) {
      if (!name.empty()) {
        names.push_back(name);
        files.push_back(preset.name);
      }
    }
  }

  // A preset's name always means the preset; "./qwen" is the folder.
  std::error_code ignored;
  const std::filesystem::path path = name_or_path;
  if (!contains(names, lower_case(name_or_path)) &&
      (std::filesystem::exists(path, ignored) || path.has_parent_path() ||
       names_a_model_file(path))) {
    return load_path(path, engine);
  }
  const std::string& preset = files[choose("model", name_or_path, names)];
  const Json config = embedded_json("models", preset);
  return read_model(Field(config, preset), engine.value_or(kEngines.front()));
}

}  // namespace rvvtune
