#include "models/families.h"

#include <algorithm>

#include "input/embedded.h"
#include "input/error.h"

namespace rvvtune {
namespace {

const Json& rule_table() {
  static const Json kTable = embedded_json("families", "rules");
  return kTable;
}

// An entry may serve several families, whose names are parted by blanks. Null if there is none.
const Json* entry_for(const std::string& type) {
  for (const auto& entry : rule_table()["families"].items()) {
    if (!type.empty() && (" " + entry.key() + " ").find(" " + type + " ") != std::string::npos) {
      return &entry.value();
    }
  }
  return nullptr;
}

Json rules_for(const std::string& type) {
  std::vector<const Json*> line{entry_for(type)};
  while (line.back()->contains("like")) {
    line.push_back(entry_for(line.back()->at("like")));
  }
  Json rules = rule_table()["base"];
  std::for_each(line.rbegin(), line.rend(), [&](const Json* entry) { rules.update(*entry, true); });
  return rules;
}

std::string type_of(const Field& config) {
  const auto named = decoder_of(config).find("model_type") ? decoder_of(config).find("model_type")
                                                           : config.find("model_type");
  return named ? named->text() : "";
}

}  // namespace

Field decoder_of(const Field& config) {
  Field decoder = config;
  for (const Json& key : rule_table()["nested_under"]) {
    decoder = decoder.find(key.get<std::string>()).value_or(decoder);
  }
  return decoder;
}

void refuse_family(const Field& config, std::string_view why) {
  throw InputError(
      "{}: model_type {} {}; give the checkpoint itself, or give --m, --n and --k instead",
      decoder_of(config).place(), json_text(type_of(config), -1), why);
}

Family family_of(const Field& config) {
  const Field decoder = decoder_of(config);
  const auto has = [&](const Json& key) {
    return decoder.find(key.get<std::string>()).has_value();
  };
  const std::string type = type_of(config);
  Family family{entry_for(type) != nullptr ? rules_for(type) : Json::object(), Json::object(), ""};
  for (const Json& key : rule_table()["keys_of_other_layers"]) {
    if (has(key) && !family.rules.value("has_other_layers", false)) {
      refuse_family(config, fmt::format("has the key {}, so its layers are not all a decoder's "
                                        "attention and MLP projections",
                                        key.dump()));
    }
  }
  if (!family.rules.empty()) {
    family.defaults = embedded_json("families", "defaults").value(type, Json::object());
    const Json& wrappers = rule_table()["more_than_their_decoder"];
    if (std::count(wrappers.begin(), wrappers.end(), config.json().value("model_type", Json())) !=
        0) {
      family.guess = "the layers around its decoder are left out";
    }
    return family;
  }
  for (const auto& known : rule_table()["recognised_by"].items()) {
    if (std::ranges::all_of(known.value(), has)) {
      family.rules = rules_for(known.key());
      family.guess =
          fmt::format("model_type {} is unknown; it has the keys of {}, and is read as that",
                      json_text(type, -1), known.key());
      return family;
    }
  }
  refuse_family(config, "is unknown, and has not the keys of any known attention and MLP decoder");
}

}  // namespace rvvtune
