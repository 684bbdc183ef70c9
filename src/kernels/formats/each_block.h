// Makes tables with an entry for each format of list.h.
#pragma once

#include "formats/blocks.h"
#include "formats/list.h"

namespace rvvgemm {

// Calls visit(BlockOf<Id>{}) for each, in the order of their IDs.
template <rvvgemm_dtype Id = 0>
constexpr void for_each_block_format(const auto& visit) {
  if constexpr (requires { BlockTraits<Id>::kName; }) {
    visit(BlockOf<Id>{});
  }
  if constexpr (Id + 1 < kMostFormats) {
    for_each_block_format<Id + 1>(visit);
  }
}

// The formats of the list whose ID is below `id`, which is that format's place in a table.
constexpr std::size_t block_index(rvvgemm_dtype id) {
  std::size_t count = 0;
  for_each_block_format([&](auto block) { count += block.kId < id ? 1 : 0; });
  return count;
}

template <class Entry>
using ByBlock = std::array<Entry, block_index(kMostFormats)>;

template <class Entry, class Make>
constexpr ByBlock<Entry> by_block(const Make& make) {
  ByBlock<Entry> table{};
  for_each_block_format([&](auto block) { table[block_index(block.kId)] = make(block); });
  return table;
}

// The unrolled routines of all formats together need more memory to compile than a board has. So
// their files are compiled once for each shard of the list, with its number in RVVGEMM_SHARD.
inline constexpr std::size_t kShards = 3;

template <class Block>
inline constexpr std::size_t kShardOf = block_index(Block::kId) % kShards;

// The entries of the other shards are empty.
template <class Entry, std::size_t Shard, class Make>
constexpr ByBlock<Entry> by_block_in_shard(const Make& make) {
  return by_block<Entry>([&]<class Block>([[maybe_unused]] Block block) -> Entry {
    if constexpr (kShardOf<Block> == Shard) {
      return make(block);
    }
    return {};
  });
}

}  // namespace rvvgemm
