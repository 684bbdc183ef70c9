// The machine as the kernels see it. A plain value, so that a simulator can plan for a board.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpuinfo.h"

namespace rvvgemm {

enum class Isa : std::uint8_t { generic, avx2, rvv };

struct Target {
  Isa isa = Isa::generic;
  int vlen = 256;  // the portable back end has vectors of eight floats on every machine
  bool zvfh = false;
  int threads = 1;  // the OpenMP team

  [[nodiscard]] constexpr bool rvv() const { return isa == Isa::rvv; }

  // 32-bit lanes in a group of `lmul` registers.
  [[nodiscard]] constexpr std::size_t lanes(int lmul) const {
    return static_cast<std::size_t>(vlen / 32) * static_cast<std::size_t>(lmul);
  }
};

inline constexpr int kMinVlen = 128;
inline constexpr int kMaxVlen = 1024;

// The best that this process can run without SIGILL. VLEN is that of the caller's core, read anew
// each time: the SpacemiT K3 has cores of VLEN 256 and of VLEN 1024.
Target this_target();

// Whether a plan made for `target` holds on the calling thread's core.
bool describes_this_core(const Target& target);

const CpuFacts& this_cpu();

}  // namespace rvvgemm
