// The machine as the kernels see it. A plain value, so that a simulator can plan for a board.
#pragma once

#include <cstddef>

#include "cpu/cpuinfo.h"
#include "cpu/matrix_trial.h"

namespace rvvgemm {

struct Target {
  Features features;   // with the unit that any class of this VLEN has
  int vlen = 256;      // the portable back end has vectors of eight floats on every machine
  int threads = 1;     // the OpenMP team
  Caches caches = {};  // the smallest of any class
  Chip chip = {};

  [[nodiscard]] constexpr bool rvv() const { return features.has(Feature::rvv); }

  // Whether a thread of that class may use the unit, on a plan for this VLEN.
  [[nodiscard]] constexpr bool class_has(std::size_t index, Features unit) const {
    return chip.classes[index].units.has(unit) && chip.classes[index].vlen == vlen;
  }

  // 32-bit lanes in a group of `lmul` registers.
  [[nodiscard]] constexpr std::size_t lanes(int lmul) const {
    return static_cast<std::size_t>(vlen / 32) * static_cast<std::size_t>(lmul);
  }
};

inline constexpr int kMinVlen = 128;
inline constexpr int kMaxVlen = 1024;

// The best that the calling thread can run without SIGILL. Its VLEN is read anew each time, and the
// caches and the unit follow from that: the SpacemiT K3 has cores of VLEN 256 and of VLEN 1024.
Target this_target();

// `target` on this chip in place of its own, without the units that it cannot use.
Target on_chip(Target target, const Chip& chip);

// RVVGEMM_IME=0, as the process first found it.
bool matrix_unit_is_turned_off();

// What this_target() found when it tried the unit that the cores' IDs promise.
const MatrixTrial& matrix_trial();

// Replaces the chip that this_target() found for this VLEN. It is for a program that emulates a
// unit or may not run on its cores, and that has started no thread yet.
void assume_chip(const Chip& chip);

// `chip`, where of the CPUs that have a unit only those in `cpus` count.
Chip with_unit_only_on(Chip chip, CpuSet cpus);

// Whether a plan made for `target` holds on the calling thread's core.
bool describes_this_core(const Target& target);

const CpuFacts& this_cpu();

// QEMU shows the caches of its host, if any, so under it the target has the K1's.
bool is_emulated();

}  // namespace rvvgemm
