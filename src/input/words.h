// Reads the words that users type: names, numbers and lists.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/lists.h"

namespace rvvtune {

// Text as the user typed it; absent if they did not.
using Given = std::optional<std::string>;

// Nothing if it is not set, or is empty.
Given environment(const char* variable);

std::string lower_case(std::string_view text);

// All the pieces between the separators, and so at least one. Some may be empty.
std::vector<std::string> split_at(std::string_view text, char separator);

// In quotes, so that a shell takes it as it is.
std::string shell_word(std::string_view text);

// Without the blanks around each item. An empty item is an error.
std::vector<std::string> split_list(std::string_view what, std::string_view text);

std::int64_t parse_integer(std::string_view what, std::string_view text, std::int64_t least,
                           std::int64_t most);

// A list of numbers and ranges, such as "1-4,8". They come sorted, and each once.
std::vector<std::int64_t> parse_integers(std::string_view what, std::string_view text,
                                         std::int64_t least, std::int64_t most);

// "5%", or the bare number 5, gives 0.05.
double parse_percent(std::string_view what, std::string_view text);

// The index of `text` among `choices`, in any case. The error lists them and suggests a near miss.
std::size_t choose(std::string_view what, std::string_view text,
                   const std::vector<std::string>& choices);

}  // namespace rvvtune
