// The intrinsics that cannot be overloaded on their arguments, by element type and register count.
#pragma once

#include <riscv_vector.h>

#include <cstddef>
#include <cstdint>

#include "rvv/inlining.h"

// The build turns GCC's coalescing of variables off, which keeps the sums of a full register file
// from moving (flags.cmake). Tiles with nested loops or half-written vectors need it on.
#if defined(__clang__)
#define RVV_COALESCED
#else
#define RVV_COALESCED [[gnu::optimize("tree-coalesce-vars")]]
#endif

namespace rvvgemm::rvv {

template <class T, int Registers>
struct Vector;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define RVV_VECTOR(T, KIND, LETTER, BITS, REGS, SPLAT)                                          \
  template <>                                                                                   \
  struct Vector<T, REGS> {                                                                      \
    using Element = T;                                                                          \
    using Type = v##KIND##BITS##m##REGS##_t;                                                    \
    RVV_INLINE static size_t lanes() { return __riscv_vsetvlmax_e##BITS##m##REGS(); }           \
    RVV_INLINE static Type undefined() { return __riscv_vundefined_##LETTER##BITS##m##REGS(); } \
    RVV_INLINE static Type load(const void* from, size_t vl) {                                  \
      return __riscv_vle##BITS##_v_##LETTER##BITS##m##REGS(static_cast<const T*>(from), vl);    \
    }                                                                                           \
    RVV_INLINE static void store(void* to, Type value, size_t vl) {                             \
      __riscv_vse##BITS(static_cast<T*>(to), value, vl);                                        \
    }                                                                                           \
    RVV_INLINE static void store(void* to, size_t stride, Type value, size_t vl) {              \
      __riscv_vsse##BITS(static_cast<T*>(to), static_cast<std::ptrdiff_t>(stride), value, vl);  \
    }                                                                                           \
    /* A template, since Zvfbfwma has no such instruction for BF16. */                          \
    template <class Value = T>                                                                  \
    RVV_INLINE static Type splat(T value, size_t vl) {                                          \
      return __riscv_##SPLAT##_##LETTER##BITS##m##REGS(static_cast<Value>(value), vl);          \
    }                                                                                           \
    /* The same bits, from a vector of this width or of this kind. */                           \
    template <class From>                                                                       \
    RVV_INLINE static Type from_bits(From value) {                                              \
      if constexpr (__is_same(From, Type)) {                                                    \
        return value;                                                                           \
      } else {                                                                                  \
        return __riscv_vreinterpret_##LETTER##BITS##m##REGS(value);                             \
      }                                                                                         \
    }                                                                                           \
  };
#define RVV_VECTORS(T, KIND, LETTER, BITS, SPLAT) \
  RVV_VECTOR(T, KIND, LETTER, BITS, 1, SPLAT)     \
  RVV_VECTOR(T, KIND, LETTER, BITS, 2, SPLAT)     \
  RVV_VECTOR(T, KIND, LETTER, BITS, 4, SPLAT)     \
  RVV_VECTOR(T, KIND, LETTER, BITS, 8, SPLAT)
// NOLINTEND(bugprone-macro-parentheses)

RVV_VECTORS(std::int8_t, int, i, 8, vmv_v_x)
RVV_VECTORS(std::int16_t, int, i, 16, vmv_v_x)
RVV_VECTORS(std::int32_t, int, i, 32, vmv_v_x)
RVV_VECTORS(std::uint8_t, uint, u, 8, vmv_v_x)
RVV_VECTORS(std::uint16_t, uint, u, 16, vmv_v_x)
RVV_VECTORS(std::uint32_t, uint, u, 32, vmv_v_x)
RVV_VECTORS(std::uint64_t, uint, u, 64, vmv_v_x)
RVV_VECTORS(float, float, f, 32, vfmv_v_f)
#if defined(__riscv_zvfh)
RVV_VECTORS(_Float16, float, f, 16, vfmv_v_f)
#endif
#if defined(__riscv_zvfbfwma)
RVV_VECTORS(__bf16, bfloat, bf, 16, vfmv_v_f)
#endif

#undef RVV_VECTORS
#undef RVV_VECTOR

// As many T as `Lmul` registers hold of 32 bits, so that all the vectors of a tile share one vl.
template <class T, int Lmul>
using Lanes = Vector<T, Lmul* static_cast<int>(sizeof(T)) / 4>;

// sums + x * weights. Given the choice, GCC writes the result over the weights and then moves it;
// the undisturbed form leaves it none. Clang would switch the tail policy around each load for that
// form.
template <class V>
RVV_INLINE V multiply_add(V sums, float x, V weights, size_t vl) {
#if defined(__clang__)
  return __riscv_vfmacc(sums, x, weights, vl);
#else
  return __riscv_vfmacc_tu(sums, x, weights, vl);
#endif
}

}  // namespace rvvgemm::rvv
