#include "driver/user_kernel.h"

#include <bit>
#include <optional>
#include <string_view>

#include "backend/tile_table.h"
#include "driver/backends.h"
#include "rvvgemm/tile_asm.h"

// A strong reference takes a tile that was built in out of the archive.
#if !defined(RVVGEMM_HAS_USER_KERNEL)
#pragma weak rvvgemm_user_tile
#endif

namespace rvvgemm {
namespace user {
namespace {

static_assert(offsetof(Operands, common.sums_stride) == RVVGEMM_AT_SUMS_STRIDE &&
              offsetof(Operands, last) == RVVGEMM_AT_LAST && offsetof(Tile, run) == 24);

constexpr Loop kEveryTile{
    .operand = Operand::f32, .sums = Sums::f32, .mr = {kMaxTileRows, kMaxTileRows, kMaxTileRows}};

// What a tile on slabs is told. They are set with the row, before any call.
SlabFormat slab_format{};
std::size_t unit_part_n = 0;

// With a `WeightBytes` of 0, the weights are slabs.
template <std::size_t WeightBytes>
struct Calls {
  template <int Rows, int Lmul, int Unroll>
  static void run(const TileArgs& args) {
    Operands call{
        {args.x, args.w, args.w_stride >> WeightBytes / 2, args.k, args.columns, args.start,
         args.start_stride / sizeof(float), args.sums, args.sums_stride / sizeof(float)},
        args.x_scales,
        args.last_k_tile ? 1U : 0U,
        &slab_format};
    if constexpr (WeightBytes == 0) {
      call.common.columns = call.common.sums_stride;
      call.common.w_stride =
          slab_format.size * (unit_part_n != 0 ? unit_part_n : call.common.columns);
    }
    rvvgemm_user_tile.run[Rows - 1](call);
  }
};

template <std::size_t WeightBytes>
constexpr TileTable kTiles = TileTableOf<kEveryTile, Calls<WeightBytes>>::make();

const WeightFormat* format_for(const Tile& tile) {
  for (rvvgemm_dtype dtype = 0; tile.dtype_name != nullptr && dtype < kMostFormats; ++dtype) {
    if (const WeightFormat* const format = find_format(dtype);
        format != nullptr && std::string_view(format->name) == tile.dtype_name) {
      return format;
    }
  }
  return find_format(tile.dtype);
}

// What it needs follows from the flags that it is compiled with (../CMakeLists.txt).
std::optional<Kernel> plain_row(const Tile& tile, const WeightFormat& format, bool on_rvv) {
  const bool fp16 = format.stored == RVVGEMM_TYPE_FP16;
  if (format.block_k != 1 || (tile.form == Form::halves && !fp16)) {
    return std::nullopt;
  }
  Kernel kernel{.dtype = format.id,
                .tiles = std::array{&kTiles<1>, &kTiles<2>, &kTiles<4>}[format.block_bytes / 2]};
  if (format.quantizes_x) {
    kernel.loop.operand = Operand::i8;
    kernel.loop.sums = Sums::i32;
    kernel.x_types = kFloatTypes;
  } else if (tile.form == Form::halves) {
    kernel.loop.operand = Operand::f16;
    kernel.x_types = Types().with(format.stored);
  }
  if (on_rvv) {
    kernel.needs = fp16 ? Features{Feature::rvv, Feature::zvfh} : Features{Feature::rvv};
  } else {
#if defined(__x86_64__)
    kernel.needs = {Feature::avx2};
#endif
  }
  return kernel;
}

// The library's own row, with the tile in place of one of its own.
std::optional<Kernel> row_on_slabs(const Tile& tile, const WeightFormat& format) {
  if (!format.in_planes() || tile.lmul != 4) {
    return std::nullopt;
  }
  const bool on_unit = tile.form == Form::unit;
  Kernel kernel = rvv_kernel_on_slabs(format.id, on_unit);
  (on_unit ? kernel.variant.tiles : kernel.tiles) = &kTiles<0>;
  slab_format = on_unit ? kernel.variant.slabs : kernel.slabs;
  unit_part_n = kernel.variant.part_n;
  return kernel;
}

std::optional<Kernel> row_of(const Tile& tile, bool on_rvv) {
  const WeightFormat* const format = format_for(tile);
  if (format == nullptr) {
    return std::nullopt;
  }
  std::optional<Kernel> kernel = tile.form == Form::blocks || tile.form == Form::unit
                                     ? row_on_slabs(tile, *format)
                                     : plain_row(tile, *format, on_rvv);
  if (kernel) {
    kernel->method = RVVGEMM_METHOD_USER;
    kernel->loop
        .mr[static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(tile.lmul)) - 1)] =
        tile.rows;
  }
  return kernel;
}

std::optional<Kernel> row_of_linked(const Tile* tile) {
#if defined(__riscv)
  constexpr bool kOnRvv = true;
#else
  constexpr bool kOnRvv = false;
#endif
  return tile != nullptr ? row_of(*tile, kOnRvv) : std::nullopt;
}

std::optional<Kernel>& row() {
  static std::optional<Kernel> linked = row_of_linked(&rvvgemm_user_tile);
  return linked;
}

}  // namespace
}  // namespace user

const Kernel* user_kernel() {
  const std::optional<Kernel>& row = user::row();
  return row ? &*row : nullptr;
}

void assume_user_tile(const user::Tile& tile, bool on_rvv) {
  std::optional<Kernel>& row = user::row();
  row = user::row_of(tile, on_rvv);
}

}  // namespace rvvgemm
