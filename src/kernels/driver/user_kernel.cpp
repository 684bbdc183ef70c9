#include "driver/user_kernel.h"

#include <bit>

#include "backend/tile_table.h"

// A strong reference takes a tile that was built in out of the archive.
#if !defined(RVVGEMM_HAS_USER_KERNEL)
#pragma weak rvvgemm_user_tile
#endif

namespace rvvgemm {
namespace user {
namespace {

constexpr Loop kEveryTile{
    .operand = Operand::f32, .sums = Sums::f32, .mr = {kMaxTileRows, kMaxTileRows, kMaxTileRows}};

struct Calls {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    const Tile& tile = rvvgemm_user_tile;
    tile.run[Rows - 1]({args.x, args.w, args.w_stride >> tile.w_bytes / 2, args.k, args.columns,
                        args.start, args.start_stride / sizeof(float), args.sums,
                        args.sums_stride / sizeof(float)});
  }
};

constexpr TileTable kTiles = TileTableOf<kEveryTile, Calls>::make();

}  // namespace
}  // namespace user

namespace {

#if defined(__riscv)
constexpr bool kOnRvv = true;
#else
constexpr bool kOnRvv = false;
#endif

class Row {
 public:
  explicit Row(const user::Tile* linked) {
    if (linked != nullptr) {
      describe(*linked, kOnRvv);
    }
  }

  [[nodiscard]] const Kernel* kernel() const {
    return kernel_.tiles != nullptr ? &kernel_ : nullptr;
  }

  // What it needs follows from the flags that it is compiled with (../CMakeLists.txt).
  void describe(const user::Tile& tile, bool on_rvv) {
    const WeightFormat& format = format_of(tile.dtype);
    kernel_ = {.dtype = tile.dtype, .method = RVVGEMM_METHOD_USER, .tiles = &user::kTiles};
    kernel_.loop
        .mr[static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(tile.lmul)) - 1)] =
        tile.rows;
    if (format.quantizes_x) {
      kernel_.loop.operand = Operand::i8;
      kernel_.loop.sums = Sums::i32;
      kernel_.x_types = kFloatTypes;
    } else if (tile.x_bytes == 2) {
      kernel_.loop.operand = Operand::f16;
      kernel_.x_types = Types().with(format.stored);
    }
    if (on_rvv) {
      kernel_.needs = format.stored == RVVGEMM_TYPE_FP16 ? Features{Feature::rvv, Feature::zvfh}
                                                         : Features{Feature::rvv};
    } else {
#if defined(__x86_64__)
      kernel_.needs = {Feature::avx2};
#endif
    }
  }

 private:
  Kernel kernel_{};
};

Row& row() {
  static Row linked(&rvvgemm_user_tile);
  return linked;
}

}  // namespace

const Kernel* user_kernel() { return row().kernel(); }

void assume_user_tile(const user::Tile& tile, bool on_rvv) { row().describe(tile, on_rvv); }

}  // namespace rvvgemm
