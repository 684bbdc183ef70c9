// The small language of configs/families/rules.json. From the loosest binding to the tightest:
//
//   c ? a : b     a ?? b (b if a is null)     ||     &&     == != < <= > >= in     + -     * / %
//   !a     a[i] a.key     12 'text' [a, b] name len(a) size(a) is_list(a) (a)
//
// Values are JSON's. As in Python, 0, null and what is empty are false, || and && give one of their
// operands, / rounds down, and + joins texts. size(a) insists on a whole number above 0. Since a
// config may use either of two names for a key, a ?? b also prefers a b that it has to the default
// of a.
#pragma once

#include <functional>

#include "input/json.h"

namespace rvvtune {

struct Value {
  Json json;
  std::string key = {};     // of the config, if the value is that key's; errors name it
  bool is_default = false;  // the config lacks that key

  [[nodiscard]] bool is_true() const;
};

class Evaluator {
 public:
  using Lookup = std::function<Value(const std::string& name)>;

  // `place` names the config in errors.
  Evaluator(Lookup lookup, std::string place)
      : lookup_(std::move(lookup)), place_(std::move(place)) {}

  // A string is an expression, and anything else stands for itself. It throws InputError where the
  // config's values do not suit the expression.
  [[nodiscard]] Value operator()(const Json& rule) const;

  [[nodiscard]] std::int64_t integer(const Value& value, std::int64_t least) const;
  [[nodiscard]] bool flag(const Value& value) const;

 private:
  class Parser;

  [[nodiscard]] Field field(const Value& value) const;

  Lookup lookup_;
  std::string place_;
};

}  // namespace rvvtune
