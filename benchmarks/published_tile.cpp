// One FP32 GEMM as the published K1 tile sweep describes it (JieGH/RVV_code_gen_via_MLIR_xDSL), for
// model-accuracy: column-major, M vectorised at LMUL 1, both operands packed, in BLIS's loop order.
// -DMR and -DNR give the tile. Each of its three routines is traced alone.
#include <riscv_vector.h>

#include <array>
#include <cstddef>
#include <utility>

namespace {

constexpr std::size_t kLanes = 8;
constexpr std::size_t kVectors = MR / kLanes;
constexpr std::size_t kK = 64;
constexpr std::size_t kLeading = 384;

std::array<float, kLeading * kK> a, b, c, packed_a, packed_b;

// Sum I is vector I % kVectors of column I / kVectors.
template <std::size_t... I, class... Sums>
[[gnu::always_inline]] inline void multiply(std::index_sequence<I...> /*all*/, Sums... sums) {
#pragma GCC unroll 1
  for (std::size_t k = 0; k < kK; ++k) {
    ((sums = __riscv_vfmacc(
          sums, packed_b[k * NR + I / kVectors],
          __riscv_vle32_v_f32m1(&packed_a[k * MR + I % kVectors * kLanes], kLanes), kLanes)),
     ...);
  }
  (__riscv_vse32(&c[I / kVectors * kLeading + I % kVectors * kLanes], sums, kLanes), ...);
}

template <std::size_t... I>
[[gnu::always_inline]] inline void load_and_multiply(std::index_sequence<I...> all) {
  multiply(all,
           __riscv_vle32_v_f32m1(&c[I / kVectors * kLeading + I % kVectors * kLanes], kLanes)...);
}

}  // namespace

extern "C" {

[[gnu::noinline]] void tile() { load_and_multiply(std::make_index_sequence<kVectors * NR>()); }

[[gnu::noinline]] void pack_a() {
  for (std::size_t k = 0; k < kK; ++k) {
    for (std::size_t row = 0; row < MR; row += kLanes) {
      __riscv_vse32(&packed_a[k * MR + row], __riscv_vle32_v_f32m1(&a[k * kLeading + row], kLanes),
                    kLanes);
    }
  }
}

[[gnu::noinline]] void pack_b() {
  for (std::size_t k = 0; k < kK; ++k) {
    for (std::size_t column = 0; column < NR; column += kLanes) {
      const std::size_t vl = NR - column < kLanes ? NR - column : kLanes;
      __riscv_vse32(&packed_b[k * NR + column],
                    __riscv_vlse32_v_f32m1(&b[column * kK + k], kK * sizeof(float), vl), vl);
    }
  }
}
}

int main() {
  // The compiler must not know the operands, nor that nothing reads the result.
  asm volatile("" : : "r"(a.data()), "r"(b.data()), "r"(c.data()) : "memory");
  pack_a();
  pack_b();
  tile();
  asm volatile("" : : : "memory");
}
