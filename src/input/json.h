// Reads JSON as people have it, and names the place of whatever is wrong with it.
#pragma once

#include <nlohmann/json.hpp>

#include "input/field.h"

namespace rvvtune {

inline constexpr std::size_t kMostJsonDepth = 64;

// Python's bare NaN and Infinity become null. `origin` names the text in errors.
Json parse_json(std::string_view text, std::string_view origin);
[[noreturn]] void refuse_json(std::string_view origin, const Json::exception& error);

Json read_json(const std::filesystem::path& path, std::size_t most_bytes);

// Bytes that are not UTF-8, as a file name may hold, become U+FFFD. An indent of -1 gives one line.
std::string json_text(const Json& json, int indent);

}  // namespace rvvtune
