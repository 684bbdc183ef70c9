// JSON as the tool writes it.
#include <algorithm>
#include <utility>

#include "input/json.h"
#include "report/report.h"

namespace rvvtune {
namespace {

void append_readable(std::string& text, const Json& json, std::size_t depth,
                     bool items_on_one_line) {
  const bool flat = std::ranges::all_of(json, [](const Json& item) { return item.is_number(); });
  if (!json.is_structured() || json.empty() || (json.is_array() && flat)) {
    text += json_text(json, -1);
    return;
  }
  text += json.is_array() ? '[' : '{';
  const char* separator = "\n";
  for (const auto& item : json.items()) {
    text += std::exchange(separator, ",\n") + std::string(2 * depth + 2, ' ');
    text += json.is_object() ? json_text(item.key(), -1) + ": " : "";
    if (items_on_one_line) {
      text += json_text(item.value(), -1);
    } else {
      append_readable(text, item.value(), depth + 1, json.is_object() && item.key() == "trials");
    }
  }
  text += '\n' + std::string(2 * depth, ' ') + (json.is_array() ? ']' : '}');
}

}  // namespace

std::string readable_json(const Json& json) {
  std::string text;
  append_readable(text, json, 0, false);
  return text + '\n';
}

}  // namespace rvvtune
