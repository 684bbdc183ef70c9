#include "models/tensor_names.h"

#include <fnmatch.h>

#include <algorithm>

#include "input/embedded.h"
#include "input/json.h"

namespace rvvtune {
namespace {

bool is_index(const std::string& word) {
  constexpr std::size_t kMostDigits = 6;
  return !word.empty() && word.size() <= kMostDigits &&
         word.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

TensorNames::TensorNames() {
  const Json table = embedded_json("families", "tensors");
  table["same_as"].get_to(same_as_);
  table["parts"].get_to(parts_);
  table["patterns"].get_to(patterns_);
  for (const auto& role : table["roles"].items()) {
    for (const Json& name : role.value()) {
      roles_[name.get<std::string>()] = role.key();
    }
  }
}

// A stack of experts is no module of its own: experts.down_proj, experts.down_proj_bias. A
// quantiser's tensors may lie below the weight: q_proj.weight.absmax.
std::pair<std::string, std::string> TensorNames::module_and_part(
    const std::string& tensor_name) const {
  constexpr std::string_view kStack = "_proj";
  const std::size_t last = tensor_name.rfind('.') + 1;
  std::size_t end = std::min(tensor_name.find(".weight."), last - 1);
  if (is("bare_matrices", tensor_name)) {
    end = tensor_name.size();
  } else if (const std::size_t found = tensor_name.find(kStack, last); found != std::string::npos) {
    end = found + kStack.size();
  }
  const std::string part = end + 1 < tensor_name.size() ? tensor_name.substr(end + 1) : "weight";
  return {last == 0 && end == std::string::npos ? "" : tensor_name.substr(0, end),
          parts_.contains(part) ? parts_.at(part) : part};
}

bool TensorNames::is(std::string_view list, const std::string& name) const {
  std::vector<std::string> words = split_at(name, '.');
  words.insert(words.end(), {"^" + words.front(), words.back() + "$"});
  return std::ranges::any_of(words, [&](const std::string& word) {
    const auto [found, is_new] = lists_.try_emplace(word);
    for (auto other = patterns_.begin(); is_new && other != patterns_.end(); ++other) {
      if (std::ranges::any_of(other->second, [&](const std::string& pattern) {
            return fnmatch(pattern.c_str(), word.c_str(), 0) == 0;
          })) {
        found->second.insert(other->first);
      }
    }
    return found->second.contains(list);
  });
}

ModuleName TensorNames::parse(const std::string& module) const {
  ModuleName name;
  std::vector<std::string> rest;
  for (const std::string& word : split_at(module, '.')) {
    if (is_index(word) && name.block == kNoBlock &&
        !is("outside_blocks", rest.empty() ? "" : rest.back())) {
      name.block = std::stoi(word);
      name.stack = joined(rest, ".");
      rest.clear();
    } else if (is_index(word) && !rest.empty() && is("lists_of_experts", rest.back())) {
      name.expert = std::stoi(word);
    } else if (const std::string own = same_as_.contains(word) ? same_as_.at(word) : word;
               !own.empty() && (!is_index(word) || name.block != kNoBlock)) {
      rest.push_back(own);
    }
  }
  const bool in_block = name.block != kNoBlock;
  const std::string key = in_block || rest.empty() ? joined(rest, ".") : rest.back();
  const auto role = roles_.find(key);
  name.known_role = role != roles_.end() && in_block != (role->second == kHead);
  name.role = name.known_role ? role->second : key;
  std::ranges::replace(name.role, '.', '_');
  const bool routed = name.expert || (!name.known_role && is("experts", key));
  if (routed && !name.role.starts_with("expert_")) {
    name.role.insert(0, "expert_");
  }
  return name;
}

}  // namespace rvvtune
