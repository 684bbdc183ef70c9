// Makes tables with an entry for each format of list.h.
#pragma once

#include <utility>

#include "formats/list.h"

namespace rvvgemm {

template <rvvgemm_dtype Id>
concept IsBlock = requires { BlockTraits<Id>::kName; };

// Calls visit(BlockOf<Id>{}) for each, in the order of their IDs.
template <class Visit>
constexpr void for_each_block_format(const Visit& visit) {
  const auto try_one = [&]<rvvgemm_dtype Id>(std::integral_constant<rvvgemm_dtype, Id> /*id*/) {
    if constexpr (IsBlock<Id>) {
      visit(BlockOf<Id>{});
    }
  };
  [&]<rvvgemm_dtype... Id>(std::integer_sequence<rvvgemm_dtype, Id...> /*ids*/) {
    (try_one(std::integral_constant<rvvgemm_dtype, Id>{}), ...);
  }(std::make_integer_sequence<rvvgemm_dtype, kMostFormats>{});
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
