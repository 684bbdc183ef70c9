#include "input/hash.h"

#include <fmt/format.h>

#include <cstdint>
#include <cstring>

namespace rvvtune {

std::string stable_hash(std::string_view bytes) {
  constexpr std::uint64_t kSeed = 0xc70f6907;
  constexpr std::uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto mixed = [](std::uint64_t value) { return value ^ (value >> 47); };
  std::uint64_t hash = kSeed ^ (bytes.size() * kFactor);
  while (!bytes.empty()) {
    std::uint64_t word = 0;  // little-endian, as every machine that the library runs on is
    const std::size_t size = std::min(bytes.size(), sizeof word);
    std::memcpy(&word, bytes.data(), size);
    hash = (hash ^ (size == sizeof word ? mixed(word * kFactor) * kFactor : word)) * kFactor;
    bytes.remove_prefix(size);
  }
  return fmt::format("{:016x}", mixed(mixed(hash) * kFactor));
}

}  // namespace rvvtune
