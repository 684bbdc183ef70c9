// The rules of a config's family, from configs/families.
#pragma once

#include "input/json.h"

namespace rvvtune {

struct Family {
  Json rules;         // its own, on top of those that it inherits
  Json defaults;      // of the keys that a config may leave out
  std::string guess;  // why the rules may not be its own; empty if they are
};

// The part of a config that describes its text decoder, which may be nested in others.
Field decoder_of(const Field& config);

// Throws InputError if no rules suit it.
Family family_of(const Field& config);

[[noreturn]] void refuse_family(const Field& config, std::string_view why);

}  // namespace rvvtune
