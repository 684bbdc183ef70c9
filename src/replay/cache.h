// The tags of a set-associative cache.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <random>
#include <utility>
#include <vector>

#include "cpu/rounding.h"
#include "replay/accesses.h"

namespace rvvtune {

inline constexpr Line kPageLines = 64;

// A fixed hash, of which the upper bits are the best.
constexpr std::uint32_t scrambled(std::uint32_t value) {
  value *= 0x9e3779b9;
  return (value ^ value >> 15) * 0x85ebca6b;
}

class Cache {
 public:
  enum class Policy : std::uint8_t {
    l1,  // indexed by virtual address; evicts the oldest line
    l2,  // indexed by physical address; fills an empty way, or else evicts at random
  };

  struct Slot {
    double ready = 0;  // the cycle at which its data arrives
    bool dirty = false;
    bool from_dram = false;
  };

  struct Victim {
    Line line;
    bool dirty;
  };

  Cache(std::size_t bytes, std::size_t ways, Policy policy, std::uint32_t seed = 1)
      : ways_(static_cast<std::uint32_t>(ways)),
        pitch_(static_cast<std::uint32_t>(rvvgemm::round_up(ways, kAtOnce))),
        sets_(static_cast<std::uint32_t>(bytes / rvvgemm::kCacheLine / ways)),
        set_bits_(static_cast<std::uint32_t>(std::bit_width(sets_ - 1))),
        policy_(policy),
        tags_(std::size_t{sets_} * pitch_, kEmpty),
        slots_(tags_.size()),
        oldest_(sets_),
        random_(seed) {}

  // Null if it is not there.
  Slot* find(Line line) {
    const std::uint32_t first = set_of(line) * pitch_;
    const std::uint32_t way = way_with(line, first);
    return way < ways_ ? &slots_[first + way] : nullptr;
  }

  // For a line that is not there.
  Victim insert(Line line, const Slot& slot) {
    const std::uint32_t set = set_of(line);
    std::uint32_t way = oldest_[set];
    if (policy_ == Policy::l1) {
      oldest_[set] = way + 1 == ways_ ? 0 : way + 1;
    } else {
      const Line* const tags = &tags_[std::size_t{set} * pitch_];
      way = static_cast<std::uint32_t>(std::find(tags, tags + ways_, kEmpty) - tags);
      way = way < ways_ ? way : static_cast<std::uint32_t>(random_() >> 8) % ways_;
    }
    const std::uint32_t place = set * pitch_ + way;
    return {std::exchange(tags_[place], line), std::exchange(slots_[place], slot).dirty};
  }

  void drop(Line line) {
    if (Slot* const slot = find(line)) {
      tags_[static_cast<std::size_t>(slot - slots_.data())] = kEmpty;
      *slot = {};
    }
  }

 private:
  static constexpr Line kEmpty = UINT32_MAX;

  static constexpr std::uint32_t kAtOnce = 4;
  using Ways = std::uint32_t __attribute__((vector_size(kAtOnce * sizeof(Line))));

  // Where a way is larger than a page, Linux chooses the upper bits of the set, and buffers that
  // alias in virtual memory seldom do in the cache. So each way's worth of lines is turned by some
  // pages. That leaves out the luck of a launch: no set gets more than its share of a buffer.
  [[nodiscard]] std::uint32_t set_of(Line line) const {
    const Line turned =
        policy_ == Policy::l1 ? line : line + (scrambled(line >> set_bits_) >> 24) * kPageLines;
    return (sets_ & (sets_ - 1)) == 0 ? turned & (sets_ - 1) : turned % sets_;
  }

  // No way at all if the line is not there. A replay spends most of its time here, so this compares
  // several tags at once, without a branch that depends on them.
  [[nodiscard]] std::uint32_t way_with(Line line, std::uint32_t first) const {
    const auto matches = [&](std::uint32_t way) {
      Ways tags;
      std::memcpy(&tags, &tags_[first + way], sizeof tags);
      return tags == line ? Ways{1, 2, 3, 4} + way : Ways{};
    };
    Ways found = matches(0);
    for (std::uint32_t way = kAtOnce; way < pitch_; way += kAtOnce) {
      found |= matches(way);
    }
    found |= __builtin_shufflevector(found, found, 2, 3, 0, 1);
    return (found[0] | found[1]) - 1;
  }

  std::uint32_t ways_;
  std::uint32_t pitch_;  // from a set to the next
  std::uint32_t sets_;
  std::uint32_t set_bits_;
  Policy policy_;
  std::vector<Line> tags_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> oldest_;
  std::minstd_rand random_;
};

}  // namespace rvvtune
