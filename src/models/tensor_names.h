// What a tensor's name says of it, by configs/families/tensors.json.
#pragma once

#include <set>

#include "models/model.h"

namespace rvvtune {

struct ModuleName {
  std::string role = {};
  bool known_role = false;  // it is a key of `roles`, and not the module's own name
  std::string stack = {};   // the words before the number of its block
  std::int64_t block = kNoBlock;
  std::optional<std::int64_t> expert = std::nullopt;
};

class TensorNames {
 public:
  TensorNames();

  // The tensors of one module differ only in the last part of their names, such as "weight".
  [[nodiscard]] std::pair<std::string, std::string> module_and_part(
      const std::string& tensor_name) const;

  [[nodiscard]] ModuleName parse(const std::string& module) const;

  // Whether a word of the name matches one of the table's lists of patterns.
  [[nodiscard]] bool is(std::string_view list, const std::string& name) const;

 private:
  std::map<std::string, std::string> same_as_;
  std::map<std::string, std::string> parts_;
  std::map<std::string, std::string> roles_;  // by name
  std::map<std::string, std::vector<std::string>> patterns_;
  mutable std::map<std::string, std::set<std::string_view>> lists_;  // that each word matches
};

}  // namespace rvvtune
