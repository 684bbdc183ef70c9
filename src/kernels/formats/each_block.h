// Makes tables with an entry for each format of list.h.
#pragma once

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

}  // namespace rvvgemm
