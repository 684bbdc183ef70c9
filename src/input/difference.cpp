#include "input/difference.h"

#include <algorithm>

#include "input/json.h"

namespace rvvtune {

std::optional<Difference> first_difference(const Json& first, const Json& second) {
  const Json patch = Json::diff(first, second);
  if (patch.empty()) {
    return std::nullopt;
  }
  std::string path = patch.front().at("path");
  if (path.ends_with("/-")) {  // an item added to a list
    path.resize(path.size() - 2);
  }
  const auto value_in = [pointer = Json::json_pointer(path)](const Json& document) {
    constexpr std::size_t kMostQuoted = 120;
    return document.contains(pointer) ? json_text(document.at(pointer), -1).substr(0, kMostQuoted)
                                      : "absent";
  };
  Difference difference{path.empty() ? "all of it" : path.substr(1), value_in(first),
                        value_in(second)};
  std::ranges::replace(difference.path, '/', '.');
  return difference;
}

}  // namespace rvvtune
