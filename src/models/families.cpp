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
const Json* entry_for(const Json& table, const std::string& type) {
  for (const auto& entry : table["families"].items()) {
    if (!type.empty() && (" " + entry.key() + " ").find(" " + type + " ") != std::string::npos) {
      return &entry.value();
    }
  }
  return nullptr;
}

Json rules_for(const Json& table, const std::string& type) {
  const Json* const entry = entry_for(table, type);
  if (entry == nullptr) {
    return table["base"];
  }
  Json rules = rules_for(table, entry->value("like", ""));
  rules.update(*entry, true);
  rules["KNOWN"] = true;
  return rules;
}

Json defaults_for(const std::string& type) {
  return embedded_json("families", "defaults").value(type, Json::object());
}

std::string type_of(const Field& config) {
  const auto own = decoder_of(config).find("model_type");
  const auto named = own ? own : config.find("model_type");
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
  throw InputError("{}: model_type {} {}; give --m, --n and --k instead",
                   decoder_of(config).place(), json_text(type_of(config), -1), why);
}

void require_no_loops(const Field& config) {
  const Field decoder = decoder_of(config);
  for (const auto& item : decoder.json().items()) {
    for (const Json& word : rule_table()["words_of_loops"]) {
      if (item.value().is_number() && item.value() > 1 &&
          item.key().find(word.get<std::string>()) != std::string::npos) {
        refuse_family(config,
                      fmt::format("has the key {}, and no rule says which blocks that repeats",
                                  json_text(item.key(), -1)));
      }
    }
  }
}

Family family_of(const Checkpoint& checkpoint, const Field& config) {
  const std::string type = type_of(config);
  return checkpoint.is_gguf
             ? Family{rules_for(embedded_json("families", "gguf"), type), Json::object(), ""}
             : Family{rules_for(rule_table(), type), defaults_for(type), ""};
}

Family family_of(const Field& config) {
  const Field decoder = decoder_of(config);
  const auto has = [&](const Json& key) {
    return decoder.find(key.get<std::string>()).has_value();
  };
  const std::string type = type_of(config);
  Family family{rules_for(rule_table(), type), defaults_for(type), ""};
  for (const Json& key : rule_table()["keys_of_other_layers"]) {
    if (has(key) && !family.rules.value("has_other_layers", false)) {
      refuse_family(
          config,
          fmt::format("has the key {}, so its layers are not all a decoder's "
                      "attention and MLP projections, and only its checkpoint can list them",
                      key.dump()));
    }
  }
  if (entry_for(rule_table(), type) != nullptr) {
    if (contains(rule_table()["more_than_their_decoder"],
                 config.json().value("model_type", Json()))) {
      family.lack = "the layers around its decoder";
    }
    return family;
  }
  for (const auto& known : rule_table()["recognised_by"].items()) {
    if (std::ranges::all_of(known.value(), has)) {
      family.rules = rules_for(rule_table(), known.key());
      family.guess =
          fmt::format("model_type {} is unknown; it has the keys of {}, and is read as that",
                      json_text(type, -1), known.key());
      return family;
    }
  }
  refuse_family(config,
                "is unknown, and has not the keys of any known attention and MLP decoder, so only "
                "its checkpoint can list its layers");
}

}  // namespace rvvtune
