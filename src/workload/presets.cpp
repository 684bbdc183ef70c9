// Finds the model that a name or a path means.
#include <filesystem>

#include "input/embedded.h"
#include "input/error.h"
#include "input/words.h"
#include "workload/model.h"

namespace rvvtune {

std::vector<Preset> presets() {
  std::vector<Preset> all;
  for (const std::string& name : embedded_names("models")) {
    const Json config = embedded_json("models", name);
    all.push_back({name, config.value("alias", ""), config.value("source", "")});
  }
  return all;
}

Model load_model(const std::string& name_or_path) {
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
