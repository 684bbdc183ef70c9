// A model from its config.json, by the rules of its family.
#include <cctype>

#include "input/error.h"
#include "models/expression.h"
#include "models/families.h"
#include "models/quantization.h"

namespace rvvtune {
namespace {

class ConfigReader {
 public:
  explicit ConfigReader(const Field& config)
      : root_(config),
        decoder_(decoder_of(config)),
        family_(family_of(config)),
        evaluate_([this](const std::string& name) { return look_up(name); }, decoder_.place()) {}
  ConfigReader(const ConfigReader&) = delete;
  ConfigReader& operator=(const ConfigReader&) = delete;
  ~ConfigReader() = default;

  Model read() {
    model_.name = root_.place();
    if (const Value why = evaluate_("REFUSED"); why.is_true()) {
      refuse_family(root_, why.json.get<std::string>());
    }
    model_.blocks = evaluate_.integer(evaluate_("BLOCKS"), 1);
    if (model_.blocks > kMostBlocks) {
      throw InputError("{}: num_hidden_layers is {}, above {}", decoder_.place(), model_.blocks,
                       kMostBlocks);
    }
    for (std::int64_t block = 0; block < model_.blocks; ++block) {
      enter(block);
      if (const Value fault = evaluate_("FAULT"); fault.is_true()) {
        throw InputError("{}: {}", decoder_.place(), fault.json.get<std::string>());
      }
      add(family_.rules["block"]);
    }
    enter(kNoBlock);
    add(family_.rules["once"]);
    model_.embedding_elements =
        evaluate_.integer(evaluate_("VOCABULARY"), 1) * evaluate_.integer(evaluate_("HIDDEN"), 1);
    const Value doubt = family_.guess.empty() ? evaluate_("GUESSED") : Value{family_.guess};
    if (doubt.is_true()) {
      model_.guessed = true;
      model_.notes.push_back("the layers are guessed: " + doubt.json.get<std::string>());
    }
    return std::move(model_);
  }

 private:
  void enter(std::int64_t block) {
    block_ = block;
    terms_.clear();
    own_keys_ = Json::object();
    const std::optional<Field> by_block = decoder_.find("per_layer_config");
    for (std::size_t digits = 1; by_block && digits <= 4; ++digits) {
      if (const auto own = by_block->find(fmt::format("{:0{}}", block, digits))) {
        own_keys_ = own->json();
      }
    }
  }

  // A key that is null has no default.
  Value look_up(const std::string& name) {
    if (name == "BLOCK") {
      return {block_};
    }
    if (std::isupper(static_cast<unsigned char>(name.front())) != 0) {
      const auto known = terms_.find(name);
      return known != terms_.end() ? known->second
                                   : terms_[name] = evaluate_(family_.rules.value(name, Json()));
    }
    // Either part of a multimodal config may tie the head.
    const Json outer = name == "tie_word_embeddings" ? root_.json().value(name, Json()) : Json();
    if (outer == true || (outer == false && !decoder_.json().contains(name))) {
      return {outer, name};
    }
    for (const Json* keys : {&std::as_const(own_keys_), &decoder_.json()}) {
      if (keys->contains(name)) {
        return {keys->at(name), name};
      }
    }
    return {family_.defaults.value(name, Json()), name, true};
  }

  // Each key of `groups` says how often its layers occur: [role, N, K, bias].
  void add(const Json& groups) {
    for (const auto& group : groups.items()) {
      const Value often = evaluate_(group.key());
      const std::int64_t count =
          often.json.is_number() ? evaluate_.integer(often, 0) : (often.is_true() ? 1 : 0);
      for (const Json& rule : count == 0 ? Json::array() : group.value()) {
        add_linear(rule, count);
      }
    }
  }

  void add_linear(const Json& rule, std::int64_t count) {
    const auto size = [this](const Json& of) { return evaluate_.integer(evaluate_(of), 1); };
    Linear linear{rule[0],
                  block_,
                  size(rule[1]),
                  size(rule[2]),
                  rule.size() > 3 && evaluate_.flag(evaluate_(rule[3])),
                  count,
                  count};
    if (linear.role.starts_with("expert_")) {
      linear.copies = size("EXPERTS");
      linear.calls = size("CHOSEN");
    }
    linear.tied = linear.role == kHead && evaluate_.flag(evaluate_("TIED"));
    model_.linears.push_back(std::move(linear));
  }

  Field root_;
  Field decoder_;
  Family family_;
  Evaluator evaluate_;
  std::int64_t block_ = kNoBlock;
  Json own_keys_;  // of this block
  std::map<std::string, Value> terms_;
  Model model_;
};

}  // namespace

Model read_model(const Field& config, const Engine& engine) {
  Model model = ConfigReader(config).read();
  if (const std::optional<Scheme> scheme = read_scheme(config)) {
    model.storage = storage_for(*scheme);
    if (const std::string note = shortfall_of(*scheme); !note.empty()) {
      model.notes.push_back(note);
    }
    for (Linear& linear : model.linears) {
      if (std::ranges::count(scheme->unquantized_roles, linear.role) == 0) {
        linear.storage = model.storage.value_or(Storage());
      }
    }
  }
  arrange_layers(model, engine);
  return model;
}

}  // namespace rvvtune
