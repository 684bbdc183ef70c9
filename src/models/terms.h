// The terms of a family's rules, as one config makes them.
#pragma once

#include "models/expression.h"
#include "models/families.h"
#include "models/model.h"

namespace rvvtune {

class Terms {
 public:
  Terms(const Field& config, Family family, const Engine& engine);
  Terms(const Terms&) = delete;
  Terms& operator=(const Terms&) = delete;

  // The terms are those of this block from now on, or of none for kNoBlock.
  void enter(std::int64_t block);

  [[nodiscard]] std::int64_t block() const { return block_; }
  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] const Evaluator& evaluator() const { return evaluate_; }

  [[nodiscard]] bool holds(const char* rule) const { return evaluate_(rule).is_true(); }
  [[nodiscard]] std::int64_t size(const Json& rule) const {
    return evaluate_.integer(evaluate_(rule), 1);
  }

  // A whole number, or 0 if the rule gives none. A number in quotes is an error.
  [[nodiscard]] std::int64_t count(const char* rule) const;

  // Throws InputError for an encoder, or an encoder with a decoder.
  void require_decoder() const;

  // Throws InputError if the config repeats them in a way that the rules do not know.
  std::vector<Block> blocks(std::int64_t block_count);

 private:
  Value look_up(const std::string& name);

  Field root_;
  Field decoder_;
  Family family_;
  Evaluator evaluate_;
  std::int64_t block_ = kNoBlock;
  Json own_keys_;                        // of this block
  std::map<std::string, Value> values_;  // of the terms that were asked for
};

}  // namespace rvvtune
