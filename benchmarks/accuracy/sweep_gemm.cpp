// The published sweep's GEMM, written anew from its description in ../k1/README.md, as a program
// for the simulator to trace. Its arguments are m, n, k, mr, nr, mc, nc and kc.
#include <omp.h>
#include <riscv_vector.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "simulate/guest/asking.h"

namespace rvvtune {
namespace {

using std::size_t;

constexpr size_t kLanes = 8;

struct Arguments {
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

using Routine = void (*)(const Arguments&);

struct Routines {
  std::array<Routine, 2> tiles;  // the second adds to C
  Routine pack_a;
  Routine pack_b;
};

template <size_t Mr, size_t... Nr>
void find_routines(size_t mr, size_t nr, Routines& found) {
  ((found =
        mr == Mr && nr == Nr
            ? Routines{{tile<Mr, Nr, false>, tile<Mr, Nr, true>}, pack<Mr, false>, pack<Nr, true>}
            : found),
   ...);
}

// One iteration of a blocked loop.
struct Span {
  size_t first;
  size_t size;
};

void for_each_span(Span all, size_t step, const auto& visit) {
  for (size_t at = all.first; at < all.first + all.size; at += step) {
    visit(Span{at, std::min(step, all.first + all.size - at)});
  }
}

// The calling thread's panels of a block, as offsets within it.
Span own_panels(size_t size, size_t panel) {
  const auto threads = static_cast<size_t>(omp_get_num_threads());
  const size_t each = ((size + panel - 1) / panel + threads - 1) / threads * panel;
  const size_t first = std::min(size, each * static_cast<size_t>(omp_get_thread_num()));
  return {first, std::min(each, size - first)};
}

// Whether a piece of work with these sizes is to be done.
bool runs(auto... sizes) {
  std::uint64_t kind = 0;
  ((kind = kind * 4099 + static_cast<size_t>(sizes)), ...);
  return ask(Service::piece, kind) != 0;
}

// C(m, n) = A(m, k) B(k, n), all column-major, with BLIS's names for the blocks. The panels at the
// edges are packed whole, from beyond the matrix.
struct Gemm {
  size_t m, n, k, mr, nr, mc, nc, kc;
  Routines routines{};
  const float* a = zeros<const float>((m + mr) * k);
  const float* b = zeros<const float>(k * (n + nr));
  float* c = zeros<float>(m * n);
  float* packed_a = zeros<float>((mc + mr) * kc);
  float* packed_b = zeros<float>((nc + nr) * kc);

  // An edge tile goes through a whole scratch tile, which is copied an element at a time.
  void add_tile(Span ir, Span jr, Span pc, float* corner) const {
    const Routine routine = routines.tiles[pc.first != 0 ? 1 : 0];
    Arguments args{pc.size, packed_a + ir.first * pc.size, packed_b + jr.first * pc.size, corner,
                   m};
    if (ir.size == mr && jr.size == nr) {
      routine(args);
      return;
    }
    std::array<float, 32 * kLanes> scratch;
    const auto copy = [&](const float* from, size_t from_step, float* to, size_t to_step) {
      for (size_t row = 0; row < ir.size; ++row) {
        for (size_t column = 0; column < jr.size; ++column) {
          to[column * to_step + row] = from[column * from_step + row];
        }
      }
    };
    if (pc.first != 0) {
      copy(corner, m, scratch.data(), mr);
    }
    args.c = scratch.data();
    args.leading = mr;
    routine(args);
    copy(scratch.data(), mr, corner, m);
  }

  void multiply_block(Span jc, Span pc, Span ic) const {
    const Span own = own_panels(ic.size, mr);
    if (!runs(ic.size, own.size, pc.size, jc.size, pc.first == 0 ? 1 : 2)) {
      return;
    }
    for_each_span(own, mr, [&](Span ir) {
      routines.pack_a({pc.size, a + pc.first * m + ic.first + ir.first, nullptr,
                       packed_a + ir.first * pc.size, m});
    });
    for_each_span({0, jc.size}, nr, [&](Span jr) {
      for_each_span(own, mr, [&](Span ir) {
        add_tile(ir, jr, pc, c + (jc.first + jr.first) * m + ic.first + ir.first);
      });
    });
  }

  void run() const {
#pragma omp parallel default(none)
    for_each_span({0, n}, nc, [&](Span jc) {
      for_each_span({0, k}, kc, [&](Span pc) {
        for_each_span(own_panels(jc.size, nr), nr, [&](Span jr) {
          if (runs(pc.size)) {
            routines.pack_b({pc.size, nullptr, b + (jc.first + jr.first) * k + pc.first,
                             packed_b + jr.first * pc.size, k});
          }
        });
#pragma omp barrier
        for_each_span({0, m}, mc, [&](Span ic) { multiply_block(jc, pc, ic); });
#pragma omp barrier
      });
    });
  }
};

}  // namespace
}  // namespace rvvtune

int main(int /*count*/, char** words) {
  using namespace rvvtune;
  const auto size = [words](int index) { return std::strtoul(words[index], nullptr, 10); };
  Gemm gemm{size(1), size(2), size(3), size(4), size(5), size(6), size(7), size(8)};
  find_routines<8, 4, 8, 12, 16, 24>(gemm.mr, gemm.nr, gemm.routines);
  find_routines<16, 4, 6, 8, 10, 12, 14, 15>(gemm.mr, gemm.nr, gemm.routines);
  find_routines<24, 4, 6, 8, 9>(gemm.mr, gemm.nr, gemm.routines);
  find_routines<32, 4, 6, 7>(gemm.mr, gemm.nr, gemm.routines);
  for (const Routine routine : {gemm.routines.pack_a, gemm.routines.pack_b}) {
    ask(Service::name_routine, address_of(routine), 1);
  }
  for (const Routine routine : gemm.routines.tiles) {
    ask(Service::name_routine, address_of(routine), 2);
  }
  // The board repeats the call, so a small one finds part of its matrices in the caches.
  constexpr std::size_t kMostThatStay = 1 << 20;
  time_call(nullptr, 0, gemm.m * gemm.k + gemm.k * gemm.n + gemm.m * gemm.n >= kMostThatStay,
            [&] { gemm.run(); });
}
