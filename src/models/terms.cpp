#include "models/terms.h"

#include <cctype>

#include "input/error.h"

namespace rvvtune {

Terms::Terms(const Field& config, Family family, const Engine& engine)
    : root_(config),
      decoder_(decoder_of(config)),
      family_(std::move(family)),
      evaluate_([this](const std::string& name) { return look_up(name); }, decoder_.place()) {
  family_.rules["ENGINE"] = fmt::format("'{}'", engine.name);
  family_.rules["NESTED"] = &root_.json() != &decoder_.json();
}

void Terms::enter(std::int64_t block) {
  block_ = block;
  values_.clear();
  own_keys_ = Json::object();
  const std::optional<Field> by_block = decoder_.find("per_layer_config");
  for (std::size_t digits = 1; by_block && digits <= 4; ++digits) {
    if (const auto own = by_block->find(fmt::format("{:0{}}", block, digits))) {
      own_keys_ = own->json();
    }
  }
}

std::int64_t Terms::count(const char* rule) const {
  const Value value = evaluate_(rule);
  return value.json.is_string() || (value.json.is_number() && value.json > 0)
             ? evaluate_.integer(value, 1)
             : 0;
}

void Terms::require_decoder() const {
  if (const Value why = evaluate_("REFUSED"); why.is_true()) {
    refuse_family(root_, why.json.get<std::string>());
  }
}

std::vector<Block> Terms::blocks(std::int64_t block_count) {
  family_.rules["BLOCKS"] = block_count;
  std::vector<Block> all;
  std::int64_t runs = 0;
  for (std::int64_t block = 0; block < block_count; ++block) {
    enter(block);
    all.push_back({.runs = size("RUNS"),
                   .window = count("WINDOW"),
                   .own_kv = holds("OWN_KV"),
                   .caches = holds("CACHES"),
                   .heads = count("GIVEN_HEADS")});
    if (runs += all.back().runs; std::max(runs, block_count) > kMostBlocks) {
      throw InputError("{}: a token goes through at least {} blocks, which is above {}",
                       decoder_.place(), std::max(runs, block_count), kMostBlocks);
    }
  }
  enter(kNoBlock);
  if (!holds("KNOWS_LOOPS")) {
    require_no_loops(root_);
  }
  return all;
}

// A key that is null has no default.
Value Terms::look_up(const std::string& name) {
  if (name == "BLOCK") {
    return {block_};
  }
  if (std::isupper(static_cast<unsigned char>(name.front())) != 0) {
    const auto known = values_.find(name);
    return known != values_.end() ? known->second
                                  : values_[name] = evaluate_(family_.rules.value(name, Json()));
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

}  // namespace rvvtune
