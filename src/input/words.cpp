#include "input/words.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include "input/error.h"

namespace rvvtune {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t changed = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string suggestion(const std::string& text, const std::vector<std::string>& choices) {
  const auto nearest = std::ranges::min_element(
      choices, {}, [&](const std::string& choice) { return edit_distance(text, choice); });
  const bool near = nearest != choices.end() &&
                    edit_distance(text, *nearest) <= std::max<std::size_t>(1, text.size() / 2);
  return near ? fmt::format(" (did you mean {}?)", *nearest) : "";
}

}  // namespace

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

Given environment(const char* variable) {
  const char* const value = std::getenv(variable);
  return value == nullptr || *value == '\0' ? std::nullopt : Given(value);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) {
    return static_cast<char>(std::tolower(letter));
  });
  return lower;
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (std::size_t begin = 0; begin <= text.size(); begin += pieces.back().size() + 1) {
    pieces.emplace_back(text.substr(begin, text.find(separator, begin) - begin));
  }
  return pieces;
}

std::string shell_word(std::string_view text) {
  return fmt::format("'{}'", fmt::join(split_at(text, '\''), "'\\''"));
}

std::vector<std::string> split_list(std::string_view what, std::string_view text) {
  return mapped(split_at(text, ','), [&](const std::string& item) {
    const std::size_t first = item.find_first_not_of(' ');
    if (first == std::string::npos) {
      throw InputError("{}: \"{}\" is empty or has an empty item", what, text);
    }
    return item.substr(first, item.find_last_not_of(' ') + 1 - first);
  });
}

std::int64_t parse_integer(std::string_view what, std::string_view text, std::int64_t least,
                           std::int64_t most) {
  std::int64_t value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || value < least || value > most) {
    throw InputError("{}: \"{}\" is not a whole number from {} to {}", what, text, least, most);
  }
  return value;
}

std::vector<std::int64_t> parse_integers(std::string_view what, std::string_view text,
                                         std::int64_t least, std::int64_t most) {
  constexpr std::int64_t kLongestRange = 1024;
  std::vector<std::int64_t> values;
  for (const std::string& item : split_list(what, text)) {
    const std::size_t dash = item.find('-', 1);
    const std::int64_t first = parse_integer(what, item.substr(0, dash), least, most);
    const std::int64_t last =
        dash == std::string::npos ? first : parse_integer(what, item.substr(dash + 1), least, most);
    if (last < first || last - first >= kLongestRange) {
      throw InputError("{}: \"{}\" is not a rising range of at most {} numbers, such as 1-8", what,
                       item, kLongestRange);
    }
    for (std::int64_t value = first; value <= last; ++value) {
      values.push_back(value);
    }
  }
  return sorted_once(values);
}

double parse_percent(std::string_view what, std::string_view text) {
  constexpr double kMost = 1000;
  double value = 0;
  const char* const last = text.data() + text.size() - (text.ends_with('%') ? 1 : 0);
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || std::isnan(value) || value < 0 || value > kMost) {
    throw InputError("{}: \"{}\" is not a percentage from 0 to {}, such as 5%", what, text, kMost);
  }
  return value / 100;
}

std::size_t choose(std::string_view what, std::string_view text,
                   const std::vector<std::string>& choices) {
  const std::string lower = lower_case(text);
  const auto found = std::ranges::find(choices, lower);
  if (found == choices.end()) {
    throw InputError("unknown {} \"{}\"{}; choose from {}", what, text, suggestion(lower, choices),
                     joined(choices, ", "));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

}  // namespace rvvtune
