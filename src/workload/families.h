// Answers questions about a model from its config and from its entry in configs/families.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/json.h"

namespace rvvtune {

// The text decoder of a config. Keys have Llama's names: the table maps a family's own names onto
// them, and holds the defaults that its configs leave out.
class DecoderConfig {
 public:
  // Throws InputError for a model without attention and MLP projections in every layer.
  DecoderConfig(const Field& root, std::vector<std::string>& notes);

  // A key whose value is null is absent, whatever its default.
  [[nodiscard]] std::optional<Field> find(std::string_view key) const;
  [[nodiscard]] std::int64_t size(std::string_view key) const;
  [[nodiscard]] std::int64_t size_or(std::string_view key, std::int64_t otherwise,
                                     std::int64_t least = 1) const;
  [[nodiscard]] bool flag(std::string_view key) const;  // false if absent

  // A trait of the family: true, false, or the name of the flag that decides it.
  [[nodiscard]] bool has(std::string_view trait) const;

  [[nodiscard]] bool tied() const;
  [[nodiscard]] std::string place() const { return text_.place(); }

 private:
  Field root_;
  Field text_;
  Json family_;
};

}  // namespace rvvtune
