#include "emulate/emulator.h"

#if defined(__riscv)

#include <ucontext.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>

namespace rvvtune {
namespace {

constexpr std::size_t kRegisterBytes = 32;

bool emulating = false;

// Linux's __riscv_v_ext_state, and the header before it. The state begins where mcontext_t ends.
struct Header {
  std::uint32_t magic;
  std::uint32_t size;
};
struct VectorState {
  std::uint64_t vstart;
  std::uint64_t vl;
  std::uint64_t vtype;
  std::uint64_t vcsr;
  std::uint64_t vlenb;
  std::int8_t* registers;
};

// Null if the signal's frame has none, as under QEMU 10. The registers are then still live.
const VectorState* saved_vectors(const ucontext_t& context) {
  constexpr std::uint32_t kVectorMagic = 0x53465457;
  const auto* const state = reinterpret_cast<const VectorState*>(&context.uc_mcontext + 1);
  Header header{};
  std::memcpy(&header, reinterpret_cast<const char*>(state) - sizeof header, sizeof header);
  const bool saved = header.magic == kVectorMagic &&
                     state->registers == reinterpret_cast<const std::int8_t*>(state + 1);
  return saved ? state : nullptr;
}

// False for anything that the K1 refuses or leaves undefined. It has no loop, since a trace of a
// kernel logs every block that QEMU runs.
bool execute(std::uint32_t word, const VectorState& state) {
  constexpr std::uint64_t kPolicyBits = 0xc0;  // the rest of vtype is 0 for e8, m1
  const std::size_t c = word >> 7 & 31;
  const std::size_t a = word >> 15 & 31;
  const std::size_t b = word >> 20 & 31;
  if (state.vlenb != kRegisterBytes || state.vl != kRegisterBytes ||
      (state.vtype & ~kPolicyBits) != 0 || c % 2 != 0 || a / 2 == c / 2 || b / 2 == c / 2) {
    return false;
  }
  const std::int8_t* const rows = state.registers + a * kRegisterBytes;
  const std::int8_t* const columns = state.registers + b * kRegisterBytes;
  void* const pair = __builtin_assume_aligned(state.registers + c * kRegisterBytes, 8);
  std::array<std::uint32_t, 16> sums{};
  std::memcpy(sums.data(), pair, sizeof sums);
#pragma GCC unroll 128
  for (std::size_t i = 0; i < 8 * sums.size(); ++i) {
    sums[i / 8] += static_cast<std::uint32_t>(rows[i / 32 * 8 + i % 8] * columns[i % 32]);
  }
  std::memcpy(pair, sums.data(), sizeof sums);
  return true;
}

#define WITH_V(text) ".option push\n.option arch, +v\n" text "\n.option pop"
#define ALL_REGISTERS(move, file)                                                             \
  asm volatile(                                                                               \
      WITH_V(#move " v0, (%0)\n" #move " v8, (%1)\n" #move " v16, (%2)\n" #move " v24, (%3)") \
      :                                                                                       \
      : "r"(file), "r"((file) + 8 * kRegisterBytes), "r"((file) + 16 * kRegisterBytes),       \
        "r"((file) + 24 * kRegisterBytes)                                                     \
      : "memory")

// Moves of whole registers neither read nor change vl and vtype.
bool execute_on_live_registers(std::uint32_t word) {
  alignas(16) std::array<std::int8_t, 32 * kRegisterBytes> file;
  VectorState state{0, 0, 0, 0, 0, file.data()};
  asm volatile(WITH_V("csrr %0, vl\ncsrr %1, vtype\ncsrr %2, vlenb")
               : "=r"(state.vl), "=r"(state.vtype), "=r"(state.vlenb));
  if (state.vlenb != kRegisterBytes) {
    return false;
  }
  ALL_REGISTERS(vs8r.v, file.data());
  const bool done = execute(word, state);
  ALL_REGISTERS(vl8re8.v, file.data());
  return done;
}

void on_illegal_instruction(int signal, siginfo_t* /*cause*/, void* context) {
  if (!emulate_instruction(context)) {
    static_cast<void>(std::signal(signal, SIG_DFL));  // it traps again, and the program dies there
  }
}

}  // namespace

void start_emulating() {
  emulating = true;
  struct sigaction action{};
  action.sa_sigaction = on_illegal_instruction;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, nullptr);
}

bool emulate_instruction(void* context) {
  auto& interrupted = *static_cast<ucontext_t*>(context);
  auto& pc = interrupted.uc_mcontext.__gregs[REG_PC];
  // Code is aligned to 2 only, and an instruction with another opcode may be no longer than that.
  constexpr std::uint32_t kOpcodeBits = 0x7f;
  const auto* const halves =
      reinterpret_cast<const std::uint16_t*>(pc);  // NOLINT(performance-no-int-to-ptr)
  if (!emulating || (halves[0] & kOpcodeBits) != (kVmadot & kOpcodeBits)) {
    return false;
  }
  const std::uint32_t word = halves[0] | std::uint32_t{halves[1]} << 16;
  const VectorState* const saved = saved_vectors(interrupted);
  const bool done = is_emulated_instruction(word) &&
                    (saved != nullptr ? execute(word, *saved) : execute_on_live_registers(word));
  pc += done ? sizeof word : 0;
  return done;
}

}  // namespace rvvtune

#else

void rvvtune::start_emulating() {}

bool rvvtune::emulate_instruction(void* /*context*/) { return false; }

#endif
