// The rules of a config's family, from configs/families.
#pragma once

#include "checkpoint/checkpoint.h"
#include "input/json.h"

namespace rvvtune {

struct Family {
  Json rules;             // its own, on top of those that it inherits
  Json defaults;          // of the keys that a config may leave out
  std::string guess;      // why the rules may not be its own; empty if they are
  std::string lack = {};  // the layers that its rules leave out
};

// The part of a config that describes its text decoder, which may be nested in others.
Field decoder_of(const Field& config);

// Throws InputError if no rules suit it.
Family family_of(const Field& config);

// For a checkpoint, whose tensors give the layers: its family's rules, or else those of all
// families.
Family family_of(const Checkpoint& checkpoint, const Field& config);

// Throws InputError if the config has a key that repeats blocks.
void require_no_loops(const Field& config);

[[noreturn]] void refuse_family(const Field& config, std::string_view why);

}  // namespace rvvtune
