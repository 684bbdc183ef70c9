// A model from its config.json, by the rules of its family.
#include "input/error.h"
#include "models/quantization.h"
#include "models/terms.h"

namespace rvvtune {
namespace {

class ConfigReader {
 public:
  ConfigReader(const Field& config, const Engine& engine)
      : place_(decoder_of(config).place()),
        terms_(config, family_of(config), engine),
        evaluate_(terms_.evaluator()) {
    model_.name = config.place();
  }

  Model read() {
    const Family& family = terms_.family();
    terms_.require_decoder();
    model_.blocks = terms_.blocks(evaluate_.integer(evaluate_("BLOCKS"), 1));
    for (std::int64_t block = 0; block < std::ssize(model_.blocks); ++block) {
      terms_.enter(block);
      if (const Value fault = evaluate_("FAULT"); fault.is_true()) {
        throw InputError("{}: {}", place_, fault.json.get<std::string>());
      }
      add(family.rules["block"]);
    }
    terms_.enter(kNoBlock);
    add(family.rules["once"]);
    model_.embedding_elements =
        evaluate_.integer(evaluate_("VOCABULARY"), 1) * evaluate_.integer(evaluate_("HIDDEN"), 1);
    model_.kv_caches = kv_caches_of(model_);
    if (!family.guess.empty()) {
      model_.notes.push_back("the layers are guessed: " + family.guess);
    }
    if (const Value lack = family.lack.empty() ? evaluate_("LEFT_OUT") : Value{family.lack};
        lack.is_true()) {
      model_.left_out.push_back({"without a rule", {lack.json}});
      model_.notes.push_back(
          fmt::format("the layers are guessed: {} are left out", lack.json.get<std::string>()));
    }
    model_.guessed = !model_.notes.empty();
    return std::move(model_);
  }

 private:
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
                  terms_.block(),
                  size(rule[1]),
                  size(rule[2]),
                  rule.size() > 3 && evaluate_.flag(evaluate_(rule[3])),
                  count};
    if (linear.role.starts_with("expert_")) {
      linear.copies = size("EXPERTS");
      linear.routed_share =
          static_cast<double>(size("CHOSEN")) / static_cast<double>(linear.copies);
    }
    linear.tied = linear.role == kHead && evaluate_.flag(evaluate_("TIED"));
    if (linear.role != kHead || !evaluate_("HEADLESS").is_true()) {
      model_.linears.push_back(std::move(linear));
    }
  }

  std::string place_;
  Terms terms_;
  const Evaluator& evaluate_;
  Model model_;
};

}  // namespace

Model read_model(const Field& config, const Engine& engine) {
  Model model = ConfigReader(config, engine).read();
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
