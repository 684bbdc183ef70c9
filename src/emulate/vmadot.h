// Runs the matrix unit's instruction, vmadot, where there is no unit: QEMU raises SIGILL for it,
// and a handler carries it out. A library must not catch signals, so only programs do this.
#pragma once

#include <cstdint>

namespace rvvtune {

// The form whose operands are both signed, which is the only one that the library has.
inline constexpr std::uint32_t kVmadot = 0xe200302b;

constexpr bool is_vmadot(std::uint32_t word) {
  constexpr std::uint32_t kRegisterBits = 31U << 20 | 31U << 15 | 31U << 7;
  return (word & ~kRegisterBits) == kVmadot;
}

// From now on the process emulates it. It does nothing on another processor than riscv64.
void start_emulating_vmadot();

// For a later handler of SIGILL, which calls this first with its third argument. True if the
// instruction was a vmadot that has now been carried out, so that the handler must only return.
bool emulate_vmadot(void* context);

}  // namespace rvvtune
