// A routine is one function, whose loops are unrolled as its source says.
#pragma once

#include <cstddef>
#include <utility>

#define RVV_INLINE [[gnu::always_inline]] inline
#define RVV_LAMBDA __attribute__((always_inline))

namespace rvvgemm::rvv {

using std::size_t;

// Not std::min: an instance built here could be the one that the linker keeps for scalar code.
RVV_INLINE size_t least(size_t a, size_t b) { return a < b ? a : b; }

template <size_t Value>
using Index = std::integral_constant<size_t, Value>;

// Calls visit(Index<0>) to visit(Index<Count - 1>).
template <size_t Count, class Visit>
RVV_INLINE void unrolled(const Visit& visit) {
  [&]<size_t... I>(std::index_sequence<I...>)
      RVV_LAMBDA { (visit(Index<I>{}), ...); }(std::make_index_sequence<Count>{});
}

// No work, for a routine that overlaps some with its own.
struct Idle {
  RVV_INLINE void operator()(auto... /*ignored*/) const {}
};

}  // namespace rvvgemm::rvv
