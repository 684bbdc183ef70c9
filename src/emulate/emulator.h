// Runs the vendors' instructions that QEMU and llvm-mca lack. So far that is the matrix units'
// vmadot. QEMU raises SIGILL for it, and a handler carries it out. A library must not catch
// signals, so only programs do this.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rvvtune {

// The form whose operands are both int8 and signed, which is the only one that the library has. At
// VLEN 256 it is the K1's, and no other form is emulated. At VLEN 1024 it is the A100's, whose
// operands may also be unsigned or int4.
inline constexpr std::uint32_t kVmadot = 0xe200302b;

// From now on the process emulates them. It does nothing on another processor than riscv64.
void start_emulating();

// For a later handler of SIGILL, which calls this first with its third argument. True if the
// instruction has now been carried out, so that the handler must only return.
bool emulate_instruction(void* context);

// Two instructions that llvm-mca can time in place of such a one. Empty for any other.
std::string stand_in_for(std::string_view instruction);

}  // namespace rvvtune
