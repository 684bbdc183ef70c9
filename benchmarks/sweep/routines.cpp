// The routines of the published sweep's GEMM, written anew from its description in
// ../k1/README.md, as a program for the simulator to trace. gemm.cpp sends the probes.
#include <riscv_vector.h>

#include <algorithm>
#include <utility>

#include "simulate/guest/probing.h"

namespace rvvtune {
namespace {

using std::size_t;

constexpr size_t kLanes = 8;

struct Arguments {
  size_t rows;
  size_t columns;
  size_t k;
  const float* a;
  const float* b;
  float* c;
  size_t leading;  // floats from a column of the matrix that is not packed to the next
};

// Sum I is vector I % kVectors of column I / kVectors.
template <size_t Mr, size_t Nr, bool Accumulates, size_t... I>
[[gnu::always_inline]] inline void tile_of(const Arguments& args,
                                           std::index_sequence<I...> /*all*/) {
  constexpr size_t kVectors = Mr / kLanes;
  const auto place = [c = args.c, leading = args.leading](size_t sum) {
    return c + sum / kVectors * leading + sum % kVectors * kLanes;
  };
  [&](auto... sums) __attribute__((always_inline)) {
    const float* a = args.a;
    const float* b = args.b;
#pragma GCC unroll 1
    for (size_t k = 0; k < args.k; ++k, a += Mr, b += Nr) {
      ((sums = __riscv_vfmacc(sums, b[I / kVectors],
                              __riscv_vle32_v_f32m1(a + I % kVectors * kLanes, kLanes), kLanes)),
       ...);
    }
    (__riscv_vse32(place(I), sums, kLanes), ...);
  }((Accumulates ? __riscv_vle32_v_f32m1(place(I), kLanes) : __riscv_vfmv_v_f_f32m1(0, kLanes))...);
}

template <size_t Mr, size_t Nr, bool Accumulates>
void tile(const Arguments& args) {
  tile_of<Mr, Nr, Accumulates>(args, std::make_index_sequence<Mr / kLanes * Nr>());
}

// Both packers make one panel, and move a vector at a time for each value of k.
template <size_t Width, bool Strided>
void pack(const Arguments& given) {
  const Arguments args = given;
  for (size_t k = 0; k < args.k; ++k) {
#pragma GCC unroll 4
    for (size_t first = 0; first < Width; first += kLanes) {
      const size_t vl = std::min(kLanes, Width - first);
      const auto values =
          Strided ? __riscv_vlse32_v_f32m1(args.b + first * args.leading + k,
                                           static_cast<ptrdiff_t>(args.leading * sizeof(float)), vl)
                  : __riscv_vle32_v_f32m1(args.a + k * args.leading + first, vl);
      __riscv_vse32(args.c + k * Width + first, values, vl);
    }
  }
}

// An edge tile goes through a whole scratch tile, which is copied an element at a time.
void copy(const Arguments& given) {
  const Arguments args = given;
  for (size_t row = 0; row < args.rows; ++row) {
    for (size_t column = 0; column < args.columns; ++column) {
      args.c[column * args.leading + row] = args.a[column * args.k + row];
    }
  }
}

using Routine = void (*)(const Arguments&);

template <size_t Mr, size_t Nr>
Routine routine_of(const Probe& probe) {
  if (probe.kind == Probe::Kind::tile) {
    return probe.option != 0 ? tile<Mr, Nr, true> : tile<Mr, Nr, false>;
  }
  return probe.option != 0 ? pack<Nr, true> : pack<Mr, false>;
}

// Null if the probe's tile is none of these.
template <size_t Mr, size_t... Nr>
Routine find_routine(const Probe& probe) {
  Routine found = nullptr;
  ((found = probe.rows == Mr && probe.columns == Nr ? routine_of<Mr, Nr>(probe) : found), ...);
  return found;
}

void run(const Probe& probe) {
  constexpr size_t kLeading = 1024;
  Routine routine = probe.kind == Probe::Kind::finish ? copy : nullptr;
  for (const Routine found :
       {find_routine<8, 4, 8, 12, 16, 24>(probe), find_routine<16, 4, 6, 8, 10, 12, 14, 15>(probe),
        find_routine<24, 4, 6, 8, 9>(probe), find_routine<32, 4, 6, 7>(probe)}) {
    routine = routine != nullptr ? routine : found;
  }
  if (routine != nullptr) {
    probe_runs(routine, {unsigned_of(probe.rows), unsigned_of(probe.columns),
                         unsigned_of(probe.size), Scratch::floats(), Scratch::floats(),
                         reinterpret_cast<float*>(Scratch::out()), kLeading});
  }
}

}  // namespace
}  // namespace rvvtune

int main() { rvvtune::for_each_probe(rvvtune::run); }
