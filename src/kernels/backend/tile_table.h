// Instantiates every tile of one loop.
#pragma once

#include <cstddef>
#include <utility>

#include "backend/kernel.h"

namespace rvvgemm {

// `Tiles::run<Rows, Lmul, Unroll>` is a tile, and `Tiles::run_twin<Unroll>` one across two panels.
template <const Loop& L, class Tiles>
class TileTableOf {
 public:
  static consteval TileTable make() {
    TileTable table{};
    add_all(table, std::make_index_sequence<kLmuls.size() * kUnrolls.size() * kMaxTileRows>{});
    return table;
  }

 private:
  template <std::size_t... I>
  static consteval void add_all(TileTable& table, std::index_sequence<I...> /*all*/) {
    (add<I / kMaxTileRows / kUnrolls.size(), I / kMaxTileRows % kUnrolls.size(), I % kMaxTileRows>(
         table),
     ...);
  }

  template <std::size_t LmulIndex, std::size_t UnrollIndex, std::size_t RowIndex>
  static consteval void add(TileTable& table) {
    constexpr int kLmul = kLmuls[LmulIndex];
    constexpr int kUnroll = kUnrolls[UnrollIndex];
    constexpr int kRows = RowIndex + 1;
    if constexpr (kRows <= L.max_rows(kLmul) && kUnroll <= L.max_unroll) {
      table.tiles[LmulIndex][UnrollIndex][RowIndex] = &Tiles::template run<kRows, kLmul, kUnroll>;
      if constexpr (L.twin && kLmul == 8 && kRows == 1) {
        table.twins[UnrollIndex][0] = &Tiles::template run_twin<kUnroll>;
      }
    }
  }
};

}  // namespace rvvgemm
