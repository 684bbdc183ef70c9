// What the tool does with lists again and again, and C++20 has no short words for.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace rvvtune {

// `function` of each item, in order. It may be a pointer to a member.
template <class List, class Function>
auto mapped(const List& items, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (const auto& item : items) {
    results.push_back(std::invoke(function, item));
  }
  return results;
}

template <class List, class Value>
bool contains(const List& items, const Value& value) {
  return std::find(std::begin(items), std::end(items), value) != std::end(items);
}

// Adds `value` unless it is there, and gives its place.
template <class T>
std::size_t add_once(std::vector<T>& items, const std::type_identity_t<T>& value) {
  const auto place =
      static_cast<std::size_t>(std::find(items.begin(), items.end(), value) - items.begin());
  if (place == items.size()) {
    items.push_back(value);
  }
  return place;
}

template <class T>
std::vector<T> sorted_once(std::vector<T> items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
  return items;
}

template <class List>
std::string joined(const List& items, std::string_view separator) {
  return fmt::to_string(fmt::join(items, separator));
}

// The usual case is compiled once, in words.cpp.
std::string joined(const std::vector<std::string>& words, std::string_view separator);

}  // namespace rvvtune
