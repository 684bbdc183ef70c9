#include "workload/families.h"

#include <algorithm>

#include "input/embedded.h"
#include "input/error.h"

namespace rvvtune {
namespace {

constexpr std::int64_t kMostSize = std::int64_t{1} << 24;

Json family_named(const Json& families, const std::string& name) {
  Json family = families.at(name);
  for (Json parent = family; parent.contains("like");) {
    parent = families.at(parent["like"].get<std::string>());
    Json inherited = parent;
    inherited.update(family);
    family = inherited;
  }
  for (const char* table : {"names", "defaults"}) {
    family[table] = family.value(table, Json::object());
  }
  return family;
}

[[noreturn]] void refuse(const Field& text, const std::string& type, std::string_view why) {
  throw InputError("{}: model_type {} {}; give --m, --n and --k instead", text.place(),
                   json_text(type, -1), why);
}

}  // namespace

DecoderConfig::DecoderConfig(const Field& root, std::vector<std::string>& notes)
    : root_(root), text_(root.find("text_config").value_or(root)) {
  const Json table = embedded_json("families", "table");
  const std::optional<Field> named =
      text_.find("model_type") ? text_.find("model_type") : root_.find("model_type");
  const std::string type = named ? named->text() : "";
  for (const Json& key : table["refused_keys"]) {
    if (text_.find(key.get<std::string>())) {
      refuse(text_, type,
             fmt::format("has the key {}, so its layers are not all a decoder's attention and MLP "
                         "projections",
                         key.dump()));
    }
  }
  if (table["families"].contains(type)) {
    family_ = family_named(table["families"], type);
    return;
  }
  for (const auto& known : table["recognised_by"].items()) {
    const auto present = [this](const Json& key) {
      return text_.find(key.get<std::string>()).has_value();
    };
    if (std::ranges::all_of(known.value(), present)) {
      family_ = family_named(table["families"], known.key());
      family_["defaults"] = Json::object();
      notes.push_back(
          fmt::format("model_type {} is unknown; it has the keys of {}, and is read as that",
                      json_text(type, -1), known.key()));
      return;
    }
  }
  refuse(text_, type, "is unknown, and has not the keys of any known attention and MLP decoder");
}

std::optional<Field> DecoderConfig::find(std::string_view key) const {
  const std::string usual(key);
  const std::string own = family_["names"].value(usual, usual);
  for (const std::string& name : {own, usual}) {
    if (auto found = text_.find(name)) {
      return found;
    }
  }
  if (text_.json().contains(own) || !family_["defaults"].contains(usual)) {
    return std::nullopt;
  }
  return Field(family_["defaults"][usual], "the family's default");
}

std::int64_t DecoderConfig::size(std::string_view key) const {
  const std::optional<Field> found = find(key);
  if (!found) {
    const std::string usual(key);
    throw InputError("{}: the key \"{}\" is missing or null", place(),
                     family_["names"].value(usual, usual));
  }
  return found->integer(1, kMostSize);
}

std::int64_t DecoderConfig::size_or(std::string_view key, std::int64_t otherwise,
                                    std::int64_t least) const {
  const std::optional<Field> found = find(key);
  return found ? found->integer(least, kMostSize) : otherwise;
}

bool DecoderConfig::flag(std::string_view key) const {
  const std::optional<Field> found = find(key);
  return found && found->boolean();
}

bool DecoderConfig::has(std::string_view trait) const {
  const Json value = family_.value(std::string(trait), Json(false));
  return value.is_string() ? flag(value.get<std::string>()) : value.get<bool>();
}

// A multimodal config may say it beside its text_config.
bool DecoderConfig::tied() const {
  constexpr std::string_view kKey = "tie_word_embeddings";
  const std::optional<Field> outer = root_.find(kKey);
  return outer && !text_.find(kKey) ? outer->boolean() : flag(kKey);
}

}  // namespace rvvtune
