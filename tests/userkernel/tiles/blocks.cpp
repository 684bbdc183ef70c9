// The contract's own arithmetic as a tile, for any block format. With ROUNDS_TWICE, its sums are
// near enough, but have other bits.
#include <rvvgemm/block_tile.h>

#ifndef DTYPE
#define DTYPE Q4_0
#endif
#ifndef CALL
#define CALL BlockCall
#endif
#ifndef ROUNDS_TWICE
#define ROUNDS_TWICE 0
#endif
#ifndef READS_ON
#define READS_ON 0
#endif

using Call = rvvgemm::CALL<RVVGEMM_PASTE(RVVGEMM_, DTYPE)>;

template <int Rows>
static void tile(const Call& call) {
  static_cast<void>(static_cast<const volatile std::int8_t*>(call.x)[Rows * call.k + READS_ON]);
  for (std::size_t r = 0; r < Rows; ++r) {
    for (std::size_t c = 0; c < call.columns; ++c) {
      const float sum = call.sum_of(Rows, r, c);
      call.sums[r * call.sums_stride + c] = ROUNDS_TWICE != 0 ? sum / 3 * 3 : sum;
    }
  }
}

RVVGEMM_TILE(tile, 2, 4);
