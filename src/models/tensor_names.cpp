#include "models/tensor_names.h"

#include <algorithm>

#include "input/embedded.h"
#include "input/error.h"

namespace rvvtune {
namespace {

std::vector<std::string> words_of(const std::string& name) {
  std::vector<std::string> words(1);
  for (const char letter : name) {
    if (letter == '.') {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  return words;
}

bool is_index(const std::string& word) {
  constexpr std::size_t kMostDigits = 6;
  return !word.empty() && word.size() <= kMostDigits &&
         word.find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace

// A stack of experts is no module of its own: experts.down_proj, experts.down_proj_bias.
std::pair<std::string, std::string> module_and_part(const std::string& tensor_name) {
  constexpr std::string_view kStack = "_proj";
  const std::size_t last = tensor_name.rfind('.') + 1;
  if (const std::size_t found = tensor_name.find(kStack, last); found != std::string::npos) {
    const std::size_t end = found + kStack.size();
    return {tensor_name.substr(0, end),
            end == tensor_name.size() ? "weight" : tensor_name.substr(end + 1)};
  }
  return {tensor_name.substr(0, last == 0 ? 0 : last - 1), tensor_name.substr(last)};
}

TensorNames::TensorNames() {
  const Json table = embedded_json("families", "tensors");
  table["same_as"].get_to(same_as_);
  table["embeddings"].get_to(embeddings_);
  table["not_linear"].get_to(not_linear_);
  for (const auto& role : table["roles"].items()) {
    for (const Json& name : role.value()) {
      roles_[name.get<std::string>()] = role.key();
    }
  }
}

ModuleName TensorNames::parse(const std::string& module) const {
  const std::vector<std::string> words = words_of(module);
  ModuleName name;
  std::vector<std::string> rest;
  bool linear = true;
  for (const std::string& word : words) {
    if (is_index(word) && name.block == kNoBlock) {
      name.block = std::stoi(word);
      rest.clear();
    } else if (is_index(word) && !rest.empty() && rest.back() == "experts") {
      name.expert = std::stoi(word);
    } else {
      rest.push_back(same_as_.contains(word) ? same_as_.at(word) : word);
    }
    // Only the token embedding and the head are known by their last word alone.
    const bool decides =
        &word == &words.back() && (embeddings_.contains(word) || roles_.contains(word));
    linear = linear && (decides || std::ranges::none_of(not_linear_, [&](const std::string& start) {
                          return word.starts_with(start);
                        }));
  }
  const bool in_block = name.block != kNoBlock;
  const std::string key = in_block ? fmt::to_string(fmt::join(rest, ".")) : words.back();
  const auto role = roles_.find(key);
  if (role != roles_.end() && in_block != (role->second == kHead)) {
    name.role = role->second;
  } else {
    name.role = (name.expert || key.ends_with("_exps") ? "expert_" : "") + key;
    std::ranges::replace(name.role, '.', '_');
  }
  if (linear) {
    name.kind = !in_block && embeddings_.contains(key) ? ModuleName::Kind::embedding
                                                       : ModuleName::Kind::linear;
  }
  return name;
}

}  // namespace rvvtune
