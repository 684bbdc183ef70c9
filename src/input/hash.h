// The hash behind every identifier that is stored, in a report, a journal or the model's cache.
#pragma once

#include <string>
#include <string_view>

namespace rvvtune {

// MurmurHash64A with the seed 0xc70f6907, as 16 hexadecimal digits. Stored identifiers depend on
// these very values, so they must never change.
std::string stable_hash(std::string_view bytes);

}  // namespace rvvtune
