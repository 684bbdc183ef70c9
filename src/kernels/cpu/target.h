// The machine as the kernels see it. A plain value, so that a simulator can plan for a board.
#pragma once

#include <cstddef>

#include "cpu/cpuinfo.h"
#include "cpu/matrix_trial.h"
#include "cpu/matrix_unit.h"

namespace rvvgemm {

struct Target {
  Features features;
  int vlen = 256;   // the portable back end has vectors of eight floats on every machine
  int threads = 1;  // the OpenMP team
  Caches caches = {};
  MatrixUnit matrix = {};  // counts only with Feature::ime

  [[nodiscard]] constexpr bool rvv() const { return features.has(Feature::rvv); }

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

// `target` with this unit in place of its own, or with none if it cannot use it.
Target with_matrix_unit(Target target, const MatrixUnit& unit);

// What this_target() found when it tried the unit that the cores' IDs promise.
const MatrixTrial& matrix_trial();

// Replaces the unit that this_target() found. It is for a program that emulates the unit or may not
// run on its cores, and that has started no thread yet.
void assume_matrix_unit(const MatrixUnit& unit);

// Whether a plan made for `target` holds on the calling thread's core.
bool describes_this_core(const Target& target);

const CpuFacts& this_cpu();

// QEMU shows the caches of its host, if any, so under it the target has the K1's.
bool is_emulated();

}  // namespace rvvgemm
