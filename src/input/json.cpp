#include "input/json.h"

#include <cmath>

namespace rvvtune {
namespace {

constexpr std::size_t kMostMembers = 50'000;  // keys keep their order, so each one costs a search

// The length of the string literal that `text` starts with.
std::size_t literal_length(std::string_view text) {
  std::size_t length = 1;
  while (length < text.size() && text[length] != '"') {
    length += text[length] == '\\' ? 2 : 1;
  }
  return std::min(length + 1, text.size());
}

std::size_t python_number_length(std::string_view text) {
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) {
      return word.size();
    }
  }
  return 0;
}

// The parser has neither limits nor Python's words, so one pass before it sees to both.
std::string make_strict(std::string_view text, std::string_view origin) {
  std::string strict;
  strict.reserve(text.size());
  std::vector<std::size_t> members;  // of each open level
  while (!text.empty()) {
    const char letter = text.front();
    if (const std::size_t length = python_number_length(text); length != 0) {
      strict += "null";
      text.remove_prefix(length);
      continue;
    }
    if (letter == '{' || letter == '[') {
      members.push_back(0);
    } else if ((letter == '}' || letter == ']') && !members.empty()) {
      members.pop_back();
    } else if (letter == ':' && !members.empty() && ++members.back() > kMostMembers) {
      throw InputError("{}: an object has more than {} keys", origin, kMostMembers);
    }
    if (members.size() > kMostJsonDepth) {
      throw InputError("{}: more than {} levels of nesting", origin, kMostJsonDepth);
    }
    const std::size_t length = letter == '"' ? literal_length(text) : 1;
    strict += text.substr(0, length);
    text.remove_prefix(length);
  }
  return strict;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view origin) {
  if (text.empty()) {
    throw InputError("{}: it is empty, where JSON was expected", origin);
  }
  try {
    return Json::parse(make_strict(text, origin));
  } catch (const Json::exception& error) {
    refuse_json(origin, error);
  }
}

void refuse_json(std::string_view origin, const Json::exception& error) {
  constexpr std::size_t kMostQuoted = 240;
  const std::string_view message = error.what();
  throw InputError("{}: not JSON in UTF-8: {}", origin,
                   message.substr(message.find("] ") + 2, kMostQuoted));
}

Json read_json(const std::filesystem::path& path, std::size_t most_bytes) {
  return parse_json(read_file(path, most_bytes), path.string());
}

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::optional<Field> Field::find(std::string_view key) const {
  if (!json_->is_object()) {
    expected("an object");
  }
  if (sought_ != nullptr) {
    sought_->emplace_back(key);
  }
  const auto found = json_->find(std::string(key));
  if (found == json_->end() || found->is_null()) {
    return std::nullopt;
  }
  return child(*found, fmt::format("{}{}", path_.empty() ? "" : ".", key));
}

Field Field::operator[](std::string_view key) const {
  std::optional<Field> found = find(key);
  if (!found) {
    throw InputError("{}: the key \"{}\" is missing", place(), key);
  }
  return *std::move(found);
}

std::vector<Field> Field::items() const {
  if (!json_->is_array()) {
    expected("a list");
  }
  std::vector<Field> fields;
  fields.reserve(json_->size());
  for (const Json& item : *json_) {
    fields.push_back(child(item, fmt::format("[{}]", fields.size())));
  }
  return fields;
}

std::vector<Field> Field::list(std::string_view key) const {
  const std::optional<Field> found = find(key);
  return found ? found->items() : std::vector<Field>();
}

std::vector<std::string> Field::keys() const {
  if (!json_->is_object()) {
    expected("an object");
  }
  std::vector<std::string> names;
  for (const auto& member : json_->items()) {
    names.push_back(member.key());
  }
  return names;
}

UnknownFields Field::unknown_to(const std::function<void(const Field&)>& read) const {
  std::vector<std::string> sought;
  Field noting = *this;
  noting.sought_ = &sought;
  read(noting);
  UnknownFields unknown;
  for (const auto& member : json_->items()) {
    if (std::find(sought.begin(), sought.end(), member.key()) == sought.end()) {
      unknown[member.key()] = json_text(member.value(), -1);
    }
  }
  return unknown;
}

// 4096.0 is as good as 4096: some tools write every number so.
std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  const double value = json_->is_number() ? json_->get<double>() : std::nan("");
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    expected(fmt::format("a whole number from {} to {}", least, most));
  }
  return static_cast<std::int64_t>(value);
}

double Field::number() const {
  if (!json_->is_number() || json_->get<double>() < 0) {
    expected("a number that is not negative");
  }
  return json_->get<double>();
}

bool Field::boolean() const {
  if (!json_->is_boolean()) {
    expected("true or false");
  }
  return json_->get<bool>();
}

std::string Field::text() const {
  if (!json_->is_string()) {
    expected("a string");
  }
  return json_->get<std::string>();
}

std::string Field::place() const { return path_.empty() ? origin_ : origin_ + ": " + path_; }

Field Field::child(const Json& json, const std::string& step) const {
  Field field(json, origin_);
  field.path_ = path_ + step;
  return field;
}

void Field::expected(std::string_view what) const {
  constexpr std::size_t kMostQuoted = 60;
  throw InputError("{}: expected {}, found {}", place(), what,
                   json_text(*json_, -1).substr(0, kMostQuoted));
}

}  // namespace rvvtune
