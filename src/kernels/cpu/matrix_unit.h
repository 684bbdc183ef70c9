// Which workers may use the matrix unit. On a K1 only cores 0 to 3 have it, and on the others its
// instruction raises SIGILL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace rvvgemm {

// The unit's tile of 4 x 8 x 4 is that of this VLEN alone.
inline constexpr int kMatrixVlen = 256;

struct MatrixUnit {
  std::uint64_t cpus = 0;  // a bit for each CPU that has it

  // A bit for each worker that has it, where affinity does not tell: in a model, under emulation
  // and in tests.
  std::optional<std::uint64_t> workers = std::nullopt;
  bool emulated = false;  // and so not worth using by default

  [[nodiscard]] bool is_on(int cpu) const { return cpu < 64 && (cpus >> cpu & 1U) != 0; }

  // For the calling thread, as that worker. An unpinned thread can be moved at any moment, so its
  // whole affinity must lie within `cpus`.
  [[nodiscard]] bool serves(std::size_t worker) const;
};

// RVVGEMM_IME=0, as the process first found it.
bool matrix_unit_is_turned_off();

}  // namespace rvvgemm
