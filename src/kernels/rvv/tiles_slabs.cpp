// Tiles on slabs. Formats of one SlabForm share them. Activations lie within +-127.
#include "backend/tile_table.h"
#include "rvv/routines.h"
#include "rvv/slab_tile.h"

namespace rvvgemm::rvv {
namespace {

template <SlabForm Form>
struct SlabTiles {
  // A tile of more than 4 rows runs as two.
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    constexpr size_t kFirst = Rows <= 4 ? Rows : (Rows + 1) / 2;
    run_rows<kFirst>(args, 0, Rows);
    if constexpr (kFirst < Rows) {
      run_rows<Rows - kFirst>(args, kFirst, Rows);
    }
  }

  static consteval TileTable table() { return TileTableOf<kSlabLoop, SlabTiles>::make(); }

 private:
  template <size_t Rows>
  [[gnu::noinline]] static void run_rows(const TileArgs& args, size_t row0, size_t pitch) {
    static constexpr Prefetch kNone{};
    SlabTile<Form, Rows> tile(args, row0, pitch, Prefetcher(row0 == 0 ? args.prefetch : kNone));
    if constexpr (!Form.scaled) {
      tile.run_unscaled();
    } else if constexpr (Form.chunk < kSlabK / 2 || Form.sub_scales != 0) {
      tile.run_group_by_group();
    } else if constexpr (Form.mins) {
      tile.run_slab_by_slab();
    } else {
      args.group_size == kSlabK ? tile.run_slab_by_slab() : tile.run_group_by_group();
    }
  }
};

}  // namespace

constinit const TileTable kW8a8SlabTiles = SlabTiles<kW8a8Slabs>::table();
constinit const TileTable kW4a8SlabTiles = SlabTiles<kW4a8Slabs>::table();
constinit const TileTable kZeroPointSlabTiles = SlabTiles<kZeroPointSlabs>::table();
constinit const ByBlock<TileTable> kBlockSlabTiles =
    by_block<TileTable>([]<class Block>(Block) { return SlabTiles<kSlabsOf<Block>>::table(); });

}  // namespace rvvgemm::rvv
