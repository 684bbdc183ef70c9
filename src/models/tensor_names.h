// What a tensor's name says of it, by configs/families/tensors.json.
#pragma once

#include <set>

#include "models/model.h"

namespace rvvtune {

// The tensors of one module differ only in the last part of their names, such as "weight".
std::pair<std::string, std::string> module_and_part(const std::string& tensor_name);

struct ModuleName {
  enum class Kind : std::uint8_t { linear, embedding, other };

  Kind kind = Kind::other;
  std::string role = {};
  std::int64_t block = kNoBlock;
  std::optional<std::int64_t> expert = std::nullopt;
};

class TensorNames {
 public:
  TensorNames();

  [[nodiscard]] ModuleName parse(const std::string& module) const;

 private:
  std::map<std::string, std::string> same_as_;
  std::map<std::string, std::string> roles_;  // by name
  std::set<std::string> embeddings_;
  std::vector<std::string> not_linear_;
};

}  // namespace rvvtune
