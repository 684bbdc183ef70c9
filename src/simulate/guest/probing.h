// What a program needs to be traced by the simulator: it reads probes from stdin, and runs each
// between two marks.
#pragma once

#include <sys/mman.h>

#include <bit>
#include <cinttypes>
#include <cstddef>
#include <cstdio>

#include "simulate/probe.h"

namespace rvvtune {

// Zeros, mapped as they are touched. A routine runs the same instructions whatever values it reads.
class Scratch {
 public:
  static constexpr std::size_t kPartBytes = std::size_t{32} << 20;

  static std::byte* part(std::size_t index) {
    static auto* const memory = static_cast<std::byte*>(
        mmap(nullptr, 4 * kPartBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    return memory + index * kPartBytes;
  }
  static const std::byte* in() { return part(0); }
  static const float* floats() { return reinterpret_cast<const float*>(part(0)); }
  static std::byte* out() { return part(1); }
};

// The trace finds these two by name.
[[gnu::noinline]] inline void probe_ends() { asm volatile(""); }

template <class Arguments>
[[gnu::noinline]] void probe_runs(void (*routine)(const Arguments&), const Arguments& arguments) {
  asm volatile("" : "+r"(routine));  // never inlined here
  routine(arguments);
  probe_ends();
  asm volatile("");  // and that is no tail call
}

inline std::size_t unsigned_of(std::int64_t value) { return static_cast<std::size_t>(value); }

inline void for_each_probe(void (*run)(const Probe&)) {
  Scratch::part(0);
  for (ProbeWords words{};; run(std::bit_cast<Probe>(words))) {
    for (std::int64_t& word : words) {
      // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the simulator wrote it.
      if (std::scanf("%" SCNd64, &word) != 1) {
        return;
      }
    }
  }
}

}  // namespace rvvtune
