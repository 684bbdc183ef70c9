// Vector instructions on registers that the caller names, for the routines that fill all 32 with
// vectors of several widths. A compiler's allocator spills and moves those, and cannot allocate for
// a vendor's instructions at all. Each function is the instruction of its name, with the operands
// in the assembler's order, and instructions stay in the order of the source.
//
// A file that includes this is compiled without V, so the compiler leaves the registers alone.
#pragma once

#include <cstdint>

#include "rvv/inlining.h"

#if defined(__riscv_vector) && !defined(__clang_analyzer__)
#error "this file names its own vector registers, so it must be compiled without V"
#endif

// NOLINTBEGIN(bugprone-macro-parentheses,misc-const-correctness): the assembly writes its outputs.
#define RVV_ASM(text, ...) \
  asm volatile(".option push\n.option arch, +v\n" text "\n.option pop" __VA_ARGS__)

namespace rvvgemm::rvv {

// The first register of a group. It must be a constant once all is inlined.
struct V {
  size_t number;

  RVV_INLINE constexpr V operator+(size_t registers) const { return {number + registers}; }
};

// Sets vl, and elements of `Bits`, as many as `Lmul` registers hold of 32 bits.
template <int Bits, int Lmul>
RVV_INLINE void set_elements(size_t vl) {
  RVV_ASM("vsetvli zero, %0, e%1, m%2, ta, mu", : : "r"(vl), "i"(Bits), "i"(Lmul * Bits / 32));
}

// The same with vl as it is, which `Lmul` must be too.
template <int Bits, int Lmul>
RVV_INLINE void set_elements() {
  RVV_ASM("vsetvli zero, zero, e%0, m%1, ta, mu", : : "i"(Bits), "i"(Lmul * Bits / 32));
}

// Bytes that fill one register.
RVV_INLINE void set_one_register_of_bytes() {
  size_t vl = 0;
  RVV_ASM("vsetvli %0, zero, e8, m1, ta, mu", : "=r"(vl));
}

RVV_INLINE size_t register_bytes() {
  size_t bytes = 0;
  RVV_ASM("csrr %0, vlenb", : "=r"(bytes));
  return bytes;
}

#define RVV_MEMORY(name, text)                                               \
  RVV_INLINE void name(V data, const void* place) {                          \
    RVV_ASM(text " v%0, (%1)", : : "i"(data.number), "r"(place) : "memory"); \
  }
#define RVV_V(name, text)                                           \
  RVV_INLINE void name(V out, V in) {                               \
    RVV_ASM(text " v%0, v%1", : : "i"(out.number), "i"(in.number)); \
  }
#define RVV_VV(name, form)                                                                   \
  RVV_INLINE void name(V out, V a, V b) {                                                    \
    RVV_ASM(#name form " v%0, v%1, v%2", : : "i"(out.number), "i"(a.number), "i"(b.number)); \
  }
#define RVV_VS(name, form, Scalar, kind)                                              \
  RVV_INLINE void name(V out, V a, Scalar b) {                                        \
    RVV_ASM(#name form " v%0, v%1, %2", : : "i"(out.number), "i"(a.number), kind(b)); \
  }
#define RVV_SV(name, form, Scalar, kind)                                              \
  RVV_INLINE void name(V out, Scalar a, V b) {                                        \
    RVV_ASM(#name form " v%0, %1, v%2", : : "i"(out.number), kind(a), "i"(b.number)); \
  }

RVV_MEMORY(vle8, "vle8.v")
RVV_MEMORY(vle16, "vle16.v")
RVV_MEMORY(vle32, "vle32.v")
RVV_MEMORY(vse32, "vse32.v")
// These move whole registers, whatever vl and the elements are.
RVV_MEMORY(vl1r, "vl1r.v")
RVV_MEMORY(vl2r, "vl2r.v")
RVV_MEMORY(vl4r, "vl4r.v")
RVV_MEMORY(vl8r, "vl8r.v")
RVV_MEMORY(vs1r, "vs1r.v")
RVV_MEMORY(vs2r, "vs2r.v")
RVV_MEMORY(vs4r, "vs4r.v")
RVV_MEMORY(vs8r, "vs8r.v")
RVV_V(vmv2r, "vmv2r.v")

RVV_VV(vadd, ".vv")
RVV_VS(vadd, ".vx", long, "r")
RVV_VS(vand, ".vx", long, "r")
RVV_VS(vxor, ".vx", long, "r")
RVV_VS(vnsra, ".wx", long, "r")
RVV_VV(vmax, ".vv")
RVV_VV(vmaxu, ".vv")
RVV_VV(vrgather, ".vv")
RVV_V(vzext4, "vzext.vf4")
RVV_VV(vmul, ".vv")
RVV_VS(vmul, ".vx", long, "r")
RVV_VS(vmulh, ".vx", long, "r")
RVV_VS(vmulhu, ".vx", long, "r")
RVV_VV(vmacc, ".vv")
RVV_SV(vmacc, ".vx", long, "r")
RVV_SV(vnmsac, ".vx", long, "r")
RVV_VV(vwadd, ".vv")
RVV_VV(vwaddu, ".vv")
RVV_VV(vwsub, ".vv")
RVV_VV(vwmul, ".vv")
RVV_VS(vwmul, ".vx", long, "r")
RVV_VV(vwmacc, ".vv")
RVV_SV(vwmacc, ".vx", long, "r")
RVV_SV(vwmaccu, ".vx", long, "r")

RVV_V(vfcvt, "vfcvt.f.x.v")
RVV_V(vfwcvt, "vfwcvt.f.x.v")
RVV_VS(vfsub, ".vf", float, "f")
RVV_VV(vfmul, ".vv")
RVV_VS(vfmul, ".vf", float, "f")
RVV_VS(vfwmul, ".vf", float, "f")
RVV_SV(vfmacc, ".vf", float, "f")
RVV_VV(vfmadd, ".vv")
RVV_SV(vfmadd, ".vf", float, "f")
RVV_SV(vfmsac, ".vf", float, "f")
RVV_VV(vfmacc, ".vv")
RVV_VV(vfnmsac, ".vv")

#undef RVV_MEMORY
#undef RVV_V
#undef RVV_VV
#undef RVV_VS
#undef RVV_SV

RVV_INLINE void vluxei16(V out, const void* base, V offsets) {
  RVV_ASM("vluxei16.v v%0, (%1), v%2", : : "i"(out.number), "r"(base),
          "i"(offsets.number) : "memory");
}

// Only the elements that the mask in v0 selects.
RVV_INLINE void vse64_selected(V data, const void* place) {
  RVV_ASM("vse64.v v%0, (%1), v0.t", : : "i"(data.number), "r"(place) : "memory");
}

RVV_INLINE void vmv(V out, long value) {
  RVV_ASM("vmv.v.x v%0, %1", : : "i"(out.number), "r"(value));
}

// sums += narrow, which has half their width.
RVV_INLINE void vwadd_to(V sums, V narrow) {
  RVV_ASM("vwadd.wv v%0, v%0, v%1", : : "i"(sums.number), "i"(narrow.number));
}

// The X60 takes a minimum twice as fast as it moves.
RVV_INLINE void clear(V out) { RVV_ASM("vminu.vx v%0, v%0, zero", : : "i"(out.number)); }

// Scalar instructions whose place among the others matters.
RVV_INLINE long lb(const std::byte* place) {
  long value = 0;
  asm volatile("lb %0, %1" : "=r"(value) : "m"(*place));
  return value;
}

RVV_INLINE long lh(const void* place) {
  long value = 0;
  asm volatile("lh %0, %1" : "=r"(value) : "m"(*static_cast<const std::byte*>(place)));
  return value;
}

RVV_INLINE long lw(const void* place) {
  long value = 0;
  asm volatile("lw %0, %1" : "=r"(value) : "m"(*static_cast<const float*>(place)));
  return value;
}

RVV_INLINE float flw(const float* place) {
  float value = 0;
  asm volatile("flw %0, %1" : "=f"(value) : "m"(*place));
  return value;
}

template <class Byte>
RVV_INLINE void advance(Byte*& pointer, size_t bytes) {
  asm volatile("add %0, %0, %1" : "+r"(pointer) : "r"(bytes));
}
// NOLINTEND(bugprone-macro-parentheses,misc-const-correctness)

// Four pointers, `step` apart. A vector load has no offset, and an addition between two vector
// instructions holds up an in-order core, so these advance together.
class FourPointers {
 public:
  RVV_INLINE FourPointers(const std::byte* first, size_t step)
      : at_{first, first + step, first + 2 * step, first + 3 * step} {}

  RVV_INLINE const std::byte* operator[](size_t index) const { return at_[index % 4]; }

  RVV_INLINE void advance_all(size_t bytes) {
    unrolled<4>([&](auto i) RVV_LAMBDA { advance(at_[i], bytes); });
  }

 private:
  // GCC keeps a const object on the stack, unless a member is mutable.
  mutable const std::byte* at_[4];  // NOLINT(modernize-avoid-c-arrays): see k_loop.h
};

}  // namespace rvvgemm::rvv
