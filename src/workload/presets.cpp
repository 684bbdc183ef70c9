// Finds the model that a name or a path means.
#include <filesystem>

#include "input/embedded.h"
#include "input/error.h"
#include "input/words.h"
#include "workload/model.h"

namespace rvvtune {
namespace {

// Such as "Qwen/Qwen2.5-1.5B", where there is no folder Qwen.
bool is_hub_name(const std::filesystem::path& name) {
  std::error_code ignored;
  return name.is_relative() && std::distance(name.begin(), name.end()) == 2 &&
         name.has_filename() && name.extension() != ".json" &&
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

}  // namespace

std::vector<Preset> presets() {
  std::vector<Preset> all;
  for (const std::string& name : embedded_names("models")) {
    const Json config = embedded_json("models", name);
    all.push_back({name, config.value("alias", ""), config.value("source", "")});
  }
  return all;
}

Model load_model(const std::string& given) {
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
  std::filesystem::path path = name_or_path;
  const bool is_path = std::ranges::count(names, lower_case(name_or_path)) == 0 &&
                       (std::filesystem::exists(path, ignored) || path.has_parent_path() ||
                        path.extension() == ".json");
  Model model;
  if (is_path) {
    if (std::filesystem::is_directory(path, ignored)) {
      path /= "config.json";
    }
    const Json config = read_json(path, kMostSettingsBytes);
    model = read_model(Field(config, path.string()));
    model.file = path;
    const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
    model.name = whole.filename() == "config.json" ? whole.parent_path().filename() : whole.stem();
  } else {
    const std::string& file = files[choose("model", name_or_path, names)];
    const Json config = embedded_json("models", file);
    model = read_model(Field(config, file));
    model.name = file;
  }
  return model;
}

}  // namespace rvvtune
