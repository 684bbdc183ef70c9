// A model from its config.json, by the rules of its family.
#include "input/error.h"
#include "models/quantization.h"
#include "models/terms.h"

namespace rvvtune {
namespace {

// `rule` is [role, N, K, bias].
Linear linear_of(const Terms& terms, const Json& rule, std::int64_t count) {
  const Evaluator& evaluate = terms.evaluator();
  Linear linear{rule[0], terms.block(), terms.size(rule[1]), terms.size(rule[2])};
  linear.bias = rule.size() > 3 && evaluate.flag(evaluate(rule[3]));
  linear.copies = count;
  if (linear.role.starts_with("expert_")) {
    linear.copies = terms.size("EXPERTS");
    linear.route(linear.copies, terms.size("CHOSEN"));
  }
  linear.tied = linear.role == kHead && evaluate.flag(evaluate("TIED"));
  return linear;
}

// Each key of `groups` says how often its layers occur.
void add_linears(Model& model, const Terms& terms, const Json& groups) {
  const Evaluator& evaluate = terms.evaluator();
  for (const auto& group : groups.items()) {
    const Value often = evaluate(group.key());
    const std::int64_t count =
        often.json.is_number() ? evaluate.integer(often, 0) : (often.is_true() ? 1 : 0);
    for (const Json& rule : count == 0 ? Json::array() : group.value()) {
      Linear linear = linear_of(terms, rule, count);
      if (linear.role != kHead || !terms.holds("HEADLESS")) {
        model.linears.push_back(std::move(linear));
      }
    }
  }
}

}  // namespace

Model read_model(const Field& config, const Engine& engine) {
  Terms terms(config, family_of(config), engine);
  const Family& family = terms.family();
  terms.require_decoder();
  Model model;
  model.name = config.place();
  model.blocks = terms.blocks(terms.size("BLOCKS"));
  for (std::int64_t block = 0; block < std::ssize(model.blocks); ++block) {
    terms.enter(block);
    if (const Value fault = terms.evaluator()("FAULT"); fault.is_true()) {
      throw InputError("{}: {}", decoder_of(config).place(), fault.json.get<std::string>());
    }
    add_linears(model, terms, family.rules["block"]);
  }
  terms.enter(kNoBlock);
  add_linears(model, terms, family.rules["once"]);
  model.embedding_elements = terms.size("VOCABULARY") * terms.size("HIDDEN");
  model.kv_caches = kv_caches_of(model);
  if (!family.guess.empty()) {
    model.notes.push_back("the layers are guessed: " + family.guess);
  }
  if (const Value lack = family.lack.empty() ? terms.evaluator()("LEFT_OUT") : Value{family.lack};
      lack.is_true()) {
    model.left_out.push_back({"without a rule", {lack.json}});
    model.notes.push_back(
        fmt::format("the layers are guessed: {} are left out", lack.json.get<std::string>()));
  }
  model.guessed = !model.notes.empty();

  if (const std::optional<Scheme> scheme = read_scheme(config)) {
    model.storage = storage_for(*scheme);
    if (const std::string note = shortfall_of(*scheme); !note.empty()) {
      model.notes.push_back(note);
    }
    for (Linear& linear : model.linears) {
      if (!contains(scheme->unquantized_roles, linear.role)) {
        linear.storage = model.storage.value_or(Storage());
      }
    }
  }
  arrange_layers(model, engine);
  return model;
}

}  // namespace rvvtune
