// A tile in plain C++, for any dtype and processor. FAULT picks something that it does wrong.
#include <rvvgemm/tile.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <type_traits>

#ifndef DTYPE
#define DTYPE FP32
#endif
#ifndef X
#define X void
#endif
#ifndef LMUL
#define LMUL 4
#endif
#ifndef FAULT
#define FAULT none
#endif

namespace {

enum class Fault : std::uint8_t {
  none,
  talks,
  drops_a_step,
  wrong_when_long,
  reads_on,
  overruns,
  aborts,
  exits,
  endless
};
constexpr Fault kFault = Fault::FAULT;

using Call = rvvgemm::TileCall<RVVGEMM_PASTE(RVVGEMM_, DTYPE), X>;
using Sum = std::remove_pointer_t<decltype(Call::sums)>;

template <class Element>
Sum value_of(Element element) {
  if constexpr (std::is_same_v<Element, std::uint16_t>) {
    return std::bit_cast<float>(std::uint32_t{element} << 16);
  } else {
    return static_cast<Sum>(element);
  }
}

void misbehave(const Call& call) {
  switch (kFault) {
    case Fault::talks:
      static_cast<void>(call.k == 33 && std::puts(R"({"from": "the tile"})") != 0);
      break;
    case Fault::reads_on:
      static_cast<void>(*reinterpret_cast<const volatile char*>(call.w + call.k * call.w_stride));
      break;
    case Fault::aborts:
      std::abort();
    case Fault::exits:
      std::exit(0);
    case Fault::endless:
      for (;;) {
        asm volatile("");
      }
    default:
      break;
  }
}

template <int Rows>
void tile(const Call& call) {
  misbehave(call);
  const bool drops = (kFault == Fault::drops_a_step && Rows == 2) ||
                     (kFault == Fault::wrong_when_long && call.k > 40);
  for (std::size_t row = 0; row < Rows; ++row) {
    for (std::size_t column = 0; column < call.columns; ++column) {
      Sum sum = call.start[row * call.start_stride + column];
      for (std::size_t i = drops ? 1 : 0; i < call.k; ++i) {
        sum += value_of(call.x[i * Rows + row]) * value_of(call.w[i * call.w_stride + column]);
      }
      call.sums[row * call.sums_stride + column] = sum;
    }
  }
  if (kFault == Fault::overruns && Rows > 1) {
    call.sums[call.columns] = 0;
  }
}

}  // namespace

RVVGEMM_TILE(tile, 3, LMUL);
