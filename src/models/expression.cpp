#include "models/expression.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "input/error.h"

namespace rvvtune {

// It evaluates as it parses. A part that is not `live` is only parsed, and gives null.
class Evaluator::Parser {
 public:
  Parser(const Evaluator& owner, std::string_view text) : owner_(owner), text_(text) {}

  Value whole() {
    Value value = choice(true);
    expect("");
    return value;
  }

 private:
  bool take(std::string_view token) {
    text_.remove_prefix(std::min(text_.find_first_not_of(' '), text_.size()));
    const bool found = token.empty() ? text_.empty() : text_.starts_with(token);
    text_.remove_prefix(found ? token.size() : 0);
    return found;
  }

  void expect(std::string_view token) {
    if (!take(token)) {
      throw std::logic_error(fmt::format("a family's rule lacks {:?} before {:?}", token, text_));
    }
  }

  std::string word() {
    const auto* const end = std::ranges::find_if(
        text_, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
    const std::string found(text_.begin(), end);
    text_.remove_prefix(found.size());
    return found;
  }

  Value choice(bool live) {
    Value condition = binary(0, live);
    if (!take("?")) {
      return condition;
    }
    Value yes = choice(live && condition.is_true());
    expect(":");
    Value no = choice(live && !condition.is_true());
    return condition.is_true() ? std::move(yes) : std::move(no);
  }

  Value binary(std::size_t level, bool live) {
    static const std::vector<std::vector<std::string_view>> kLevels{
        {"??"},     {"||"},         {"&&"}, {"==", "!=", "<=", ">=", "<", ">", "in "},
        {"+", "-"}, {"*", "/", "%"}};
    if (level == kLevels.size()) {
      return take("!") ? Value{!binary(level, live).is_true()} : selection(live);
    }
    Value left = binary(level + 1, live);
    while (true) {
      const auto sign =
          std::ranges::find_if(kLevels[level], [this](auto one) { return take(one); });
      if (sign == kLevels[level].end()) {
        return left;
      }
      const bool settled = (*sign == "??" && !left.json.is_null() && !left.is_default) ||
                           (*sign == "||" && left.is_true()) || (*sign == "&&" && !left.is_true());
      const Value right = binary(level + 1, live && !settled);
      if (live && !settled) {
        left = combined(*sign, left, right);
      }
    }
  }

  [[nodiscard]] Value combined(std::string_view sign, const Value& left, const Value& right) const {
    if (sign == "??") {
      const bool given = !right.key.empty() && !right.is_default;
      return !right.json.is_null() && (left.json.is_null() || given) ? right : left;
    }
    if (sign == "||" || sign == "&&") {
      return right;
    }
    if (sign == "==" || sign == "!=") {
      return {(left.json == right.json) == (sign == "==")};
    }
    if (sign == "in ") {
      return {right.json.is_string()
                  ? right.json.get<std::string>().find(owner_.field(left).text()) !=
                        std::string::npos
                  : std::find(right.json.begin(), right.json.end(), left.json) != right.json.end()};
    }
    if (sign == "+" && left.json.is_string() && left.key.empty()) {
      return {left.json.get<std::string>() + (right.json.is_string()
                                                  ? right.json.get<std::string>()
                                                  : fmt::to_string(number(right)))};
    }
    return {arithmetic(sign, number(left), number(right))};
  }

  [[nodiscard]] double number(const Value& value) const {
    return value.json.is_number() ? value.json.get<double>() : owner_.field(value).number();
  }

  [[nodiscard]] Json arithmetic(std::string_view sign, double a, double b) const {
    if (sign[0] == '<' || sign[0] == '>') {
      return a == b ? sign.size() == 2 : (a < b) == (sign[0] == '<');
    }
    if (sign == "/" || sign == "%") {
      if (b == 0) {
        throw InputError("{}: a size that others are divided by is 0", owner_.place_);
      }
      return sign == "/" ? std::floor(a / b) : a - b * std::floor(a / b);
    }
    return sign == "*" ? a * b : a + (sign == "+" ? b : -b);
  }

  Value selection(bool live) {
    Value value = primary(live);
    while (true) {
      if (take(".")) {
        const std::string key = word();
        value = {value.json.is_object() ? value.json.value(key, Json()) : Json(),
                 value.key + "." + key};
      } else if (take("[")) {
        const Value index = choice(live);
        expect("]");
        value = live && !value.json.is_null() ? item(value, owner_.integer(index, 0)) : value;
      } else {
        return value;
      }
    }
  }

  [[nodiscard]] std::size_t length(const Value& list) const {
    return list.json.is_array() ? list.json.size() : owner_.field(list).text().size();
  }

  // A number stands for a list of that number.
  [[nodiscard]] Value item(const Value& list, std::int64_t index) const {
    const auto place = static_cast<std::size_t>(index);
    if (list.json.is_number()) {
      return list;
    }
    if (place >= length(list)) {
      throw InputError("{}: {} has only {} items", owner_.place_, list.key, length(list));
    }
    return {list.json.is_array() ? list.json[place]
                                 : Json(list.json.get<std::string>().substr(place, 1)),
            list.key};
  }

  Value primary(bool live) {
    if (take("(")) {
      Value inner = choice(live);
      expect(")");
      return inner;
    }
    if (take("'")) {
      const std::string text(text_.substr(0, text_.find('\'')));
      text_.remove_prefix(text.size());
      expect("'");
      return {text};
    }
    if (take("[")) {
      Value list{Json::array()};
      do {
        list.json.push_back(choice(live).json);
      } while (take(","));
      expect("]");
      return list;
    }
    const std::string name = word();
    if (name == "is_list") {
      return {primary(live).json.is_array()};
    }
    if (name == "len" || name == "size") {
      const Value argument = primary(live);
      return !live ? Value()
                   : Value{name == "len" ? Json(length(argument))
                                         : Json(owner_.integer(argument, 1))};
    }
    if (std::isdigit(static_cast<unsigned char>(name.at(0))) != 0) {
      return {std::stoi(name)};
    }
    return live ? owner_.lookup_(name) : Value();
  }

  const Evaluator& owner_;
  std::string_view text_;
};

bool Value::is_true() const {
  if (json.is_number()) {
    return json != 0;
  }
  return json.is_string() ? !json.get_ref<const std::string&>().empty()
                          : !json.empty() && json != false;
}

Value Evaluator::operator()(const Json& rule) const {
  return rule.is_string() ? Parser(*this, rule.get_ref<const std::string&>()).whole() : Value{rule};
}

Field Evaluator::field(const Value& value) const {
  if (value.json.is_null()) {
    throw InputError("{}: the key \"{}\" is missing or null", place_, value.key);
  }
  return {value.json, place_ + ": " + (value.key.empty() ? "a size that it implies" : value.key)};
}

std::int64_t Evaluator::integer(const Value& value, std::int64_t least) const {
  constexpr std::int64_t kMostGiven = 1 << 24;
  return field(value).integer(least, value.key.empty() ? kMostGiven * kMostGiven : kMostGiven);
}

bool Evaluator::flag(const Value& value) const {
  return value.key.empty() || value.json.is_null() ? value.is_true() : field(value).boolean();
}

}  // namespace rvvtune
