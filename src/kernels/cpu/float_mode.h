// Gives a thread the default floating-point mode for as long as it runs the library's arithmetic.
//
// The kernels round to nearest even and keep subnormals. Under another rounding mode a quantised
// activation can reach 128, which wraps to -128.
#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#elif !defined(__riscv)
#include <cfenv>
#endif

namespace rvvgemm {

// Writing the mode can stall a core, so it is written only where it differs.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    if (callers_ != kDefault) {
      write(kDefault);
    }
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() {
    if (callers_ != kDefault) {
      write(callers_);
    }
  }

 private:
#if defined(__riscv)
  static constexpr unsigned kDefault = 0;
  static unsigned read() {
    unsigned mode = 0;  // NOLINT(misc-const-correctness): the assembly writes it
    asm volatile("frrm %0" : "=r"(mode));
    return mode;
  }
  static void write(unsigned mode) { asm volatile("fsrm %0" : : "r"(mode) : "memory"); }
#elif defined(__x86_64__)
  // MXCSR also has the switches that flush subnormals to zero. Its low bits are status, not mode.
  static constexpr unsigned kDefault = _MM_MASK_MASK;
  static unsigned read() { return _mm_getcsr() & ~(_MM_EXCEPT_MASK + 0U); }
  static void write(unsigned mode) { _mm_setcsr(mode | (_mm_getcsr() & _MM_EXCEPT_MASK)); }
#else
  static constexpr unsigned kDefault = FE_TONEAREST;
  static unsigned read() { return static_cast<unsigned>(std::fegetround()); }
  static void write(unsigned mode) { std::fesetround(static_cast<int>(mode)); }
#endif

  unsigned callers_ = read();
};

}  // namespace rvvgemm
