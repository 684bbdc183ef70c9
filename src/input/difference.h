// Names the first place where two JSON documents differ.
#pragma once

#include <optional>
#include <string>

#include "input/field.h"

namespace rvvtune {

struct Difference {
  std::string path;  // such as "machine.cores"
  std::string first;
  std::string second;
};

std::optional<Difference> first_difference(const Json& first, const Json& second);

}  // namespace rvvtune
