// The one loop nest. It turns a plan and a worker into steps, and knows no ISA and no pointer:
// execution, the simulator and the tests of the cache rules all visit it.
//
//   for each row block of each product         workers split (row block, panel) pairs,
//     for each band of panels                  panel fastest
//       for each span of K                     its packed activations stay in L2
//         for each panel of the band           one unit-stride stream of weights
//           for each K tile of the span        a block, which stays in L1
//             unpack it, if staged
//             for each strip of the panel
//               decode it, if the kernel reads slabs
//               for each row tile: tile, and after the last K tile, finish
//
// No boundary of a tile depends on the worker, so results do not depend on the thread count.
#pragma once

#include "driver/plan.h"

namespace rvvgemm {

// Rows cut into tiles as evenly as can be: 64 rows in tiles of at most 7 are four 7s and six 6s.
struct RowBlock {
  std::size_t product;
  std::size_t m0;  // among the product's rows
  std::size_t rows;
  std::size_t tiles;
  std::size_t short_rows;
  std::size_t tall_tiles;  // these come first, and have one row more
};

// At most `most` of `m` rows, from row index * most on.
inline RowBlock cut_rows(const Plan& plan, std::size_t m, std::size_t most, std::size_t index,
                         std::size_t product = 0) {
  const std::size_t rows = std::min(most, m - index * most);
  const std::size_t tiles = ceil_div(rows, static_cast<std::size_t>(plan.schedule.tile_rows));
  return {product, index * most, rows, tiles, rows / tiles, rows % tiles};
}

// The row blocks of all products count together.
inline RowBlock row_block(const Plan& plan, std::size_t index) {
  for (std::size_t product = 0; product < plan.picking.size(); ++product) {
    const auto m = static_cast<std::size_t>(plan.picking[product].m);
    if (index * plan.mb < m) {
      return cut_rows(plan, m, plan.mb, index, product);
    }
    index -= ceil_div(m, plan.mb);
  }
  return cut_rows(plan, plan.m, plan.mb, index);
}

struct RowTile {
  std::size_t index;
  std::size_t row0;  // within the row block
  std::size_t rows;
};

// One K tile of one panel.
struct Block {
  std::size_t product;
  std::size_t panel;
  std::size_t slot;  // the panel's place in its band
  std::size_t band;  // the panels of that
  std::size_t k0;
  std::size_t k;
  std::size_t stream_end;  // the k at which this run of weights ends
};

// The channels of a block that one tile covers.
struct Strip {
  std::size_t index;
  std::size_t n0;
  std::size_t columns;
};

// A range of units of work. A unit is a panel for one row block, and covers all of K.
struct Share {
  std::size_t begin;
  std::size_t end;
};

// Workers go through the row blocks together, so those that share an L2 share its activations. They
// take turns at the panels that are left over. Row blocks as short as SGLang's gain more by sharing
// the weights, so there each worker takes one range of units, as in SGLang.
template <class Visit>
void for_each_equal_share(const Plan& plan, std::size_t worker, const Visit& visit) {
  const std::size_t round = plan.mb <= kMaxTileRows ? plan.units() : plan.panels;
  const std::size_t each = round / plan.workers();
  const std::size_t rest = round % plan.workers();
  for (std::size_t first = 0, place = worker; first < plan.units(); first += round) {
    const std::size_t begin = first + each * place + std::min(place, rest);
    visit(Share{begin, begin + each + (place < rest ? 1 : 0)});
    place += (place < rest ? plan.workers() : 0) - rest;
  }
}

template <class Visit>
void for_each_row_tile(const RowBlock& rows, const Visit& visit) {
  RowTile tile{0, 0, 0};
  for (; tile.index < rows.tiles; ++tile.index, tile.row0 += tile.rows) {
    tile.rows = rows.short_rows + (tile.index < rows.tall_tiles ? 1 : 0);
    visit(tile);
  }
}

// A single row tile is one worker's job, so the caller's thread does it before the team starts, and
// no barrier is needed.
inline bool prepares_in_parallel(const Plan& plan) {
  return plan.x_bytes != 0 && plan.m > static_cast<std::size_t>(plan.schedule.tile_rows);
}

// The first stage. Workers take whole row tiles, whose rows share cache lines, in turn.
template <class Visitor>
void walk_prepare(const Plan& plan, std::size_t worker, std::size_t workers, Visitor& visitor) {
  if (plan.x_bytes == 0) {
    return;
  }
  std::size_t turn = 0;
  const std::size_t most = plan.picks_rows() ? 1 : plan.mb;
  for (std::size_t index = 0; index * most < plan.m; ++index) {
    const RowBlock rows = cut_rows(plan, plan.m, most, index);
    for_each_row_tile(rows, [&](const RowTile& tile) {
      if (turn == worker) {
        visitor.prepare(rows, tile);
      }
      turn = turn + 1 == workers ? 0 : turn + 1;
    });
  }
}

template <class Visitor>
void walk_block(const Plan& plan, const RowBlock& rows, const Block& block, Visitor& visitor) {
  if (plan.stages_blocks()) {
    visitor.unpack(block);
  }
  const std::size_t n_end = std::min(plan.n, (block.panel + 1) * plan.panel_n);
  for (Strip strip{0, block.panel * plan.panel_n, 0}; strip.n0 < n_end;
       ++strip.index, strip.n0 += plan.strip_n) {
    strip.columns = std::min(plan.strip_n, n_end - strip.n0);
    visitor.tiles(rows, block, strip);
  }
}

// The second stage, which starts when every worker has ended the first. `visitor.tiles` stands for
// all the row tiles of a strip, in the order of for_each_row_tile.
template <class Visitor>
void walk_multiply(const Plan& plan, const Share& share, Visitor& visitor) {
  for (std::size_t unit = share.begin; unit < share.end;) {
    const RowBlock rows = row_block(plan, unit / plan.panels);
    const std::size_t first = unit % plan.panels;
    const std::size_t band = std::min({plan.band_panels, plan.panels - first, share.end - unit});
    for (std::size_t span = 0; span < plan.k; span += plan.span_k) {
      const std::size_t span_end = std::min(plan.k, span + plan.span_k);
      for (std::size_t slot = 0; slot < band; ++slot) {
        for (std::size_t k0 = span; k0 < span_end; k0 += plan.kb) {
          const Block block{rows.product, first + slot, slot,
                            band,         k0,           std::min(plan.kb, span_end - k0),
                            span_end};
          walk_block(plan, rows, block, visitor);
        }
      }
    }
    unit += band;
  }
}

}  // namespace rvvgemm
