#include "emulate/emulator.h"

#if defined(__riscv)

#include <ucontext.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstring>

namespace rvvtune {
namespace {

constexpr std::size_t kX60Bytes = 32;  // of a register
constexpr std::size_t kA100Bytes = 128;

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

struct Operands {
  const std::int8_t* rows;
  const std::int8_t* columns;
  void* sums;
};

// It has no loop, since a trace of a kernel logs every block that QEMU runs.
void multiply_as_x60(const Operands& in) {
  void* const pair = __builtin_assume_aligned(in.sums, 8);
  std::array<std::uint32_t, 16> sums{};
  std::memcpy(sums.data(), pair, sizeof sums);
#pragma GCC unroll 128
  for (std::size_t i = 0; i < 8 * sums.size(); ++i) {
    sums[i / 8] += static_cast<std::uint32_t>(in.rows[i / 32 * 8 + i % 8] * in.columns[i % 32]);
  }
  std::memcpy(pair, sums.data(), sizeof sums);
}

// As in chapters 5 and 6 of SpacemiT's manual of the extension. Sums wrap around.
template <std::size_t Bits>
void multiply_as_a100(const Operands& in, bool signed_rows, bool signed_columns) {
  constexpr std::size_t kSide = 8;
  constexpr std::size_t kDepth = kA100Bytes * 8 / Bits / kSide;
  const auto elements_of = [](const std::int8_t* bytes, bool is_signed) {
    std::array<int, kSide * kDepth> all;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const int bits = bytes[i * Bits / 8] >> (i * Bits % 8) & ((1 << Bits) - 1);
      all[i] = is_signed ? bits - (bits >> (Bits - 1) << Bits) : bits;
    }
    return all;
  };
  const auto rows = elements_of(in.rows, signed_rows);
  const auto columns = elements_of(in.columns, signed_columns);
  std::array<std::uint32_t, kSide * kSide> sums{};
  std::memcpy(sums.data(), in.sums, sizeof sums);
  for (std::size_t i = 0; i < sums.size(); ++i) {
#pragma GCC unroll 32
    for (std::size_t k = 0; k < kDepth; ++k) {
      sums[i] += static_cast<std::uint32_t>(rows[i / kSide * kDepth + k] *
                                            columns[i % kSide * kDepth + k]);
    }
  }
  std::memcpy(in.sums, sums.data(), sizeof sums);
}

// False for anything that the core refuses or leaves undefined. The A100 takes any element width,
// but only a whole register is known to work.
bool execute(std::uint32_t word, const VectorState& state) {
  const std::size_t c = word >> 7 & 31;
  const std::size_t a = word >> 15 & 31;
  const std::size_t b = word >> 20 & 31;
  const std::uint64_t lmul = state.vtype & 7;
  const std::uint64_t width = state.vtype >> 3 & 7;  // 0 for bytes
  if (lmul != 0 || state.vl << width != state.vlenb || c % 2 != 0 || a / 2 == c / 2 ||
      b / 2 == c / 2) {
    return false;
  }
  const Operands in{state.registers + a * state.vlenb, state.registers + b * state.vlenb,
                    state.registers + c * state.vlenb};
  if (state.vlenb == kX60Bytes && width == 0 && (word & 0xfe00707f) == kVmadot) {
    multiply_as_x60(in);
    return true;
  }
  if (state.vlenb != kA100Bytes || (word & 0xde00407f) != 0xc200002b) {
    return false;
  }
  const auto has = [word](int bit) { return (word >> bit & 1) != 0; };
  (has(29) ? multiply_as_a100<8> : multiply_as_a100<4>)(in, has(13), has(12));
  return true;
}

#define WITH_V(text) ".option push\n.option arch, +v\n" text "\n.option pop"
#define ALL_REGISTERS(move, file)                                                             \
  asm volatile(                                                                               \
      WITH_V(#move " v0, (%0)\n" #move " v8, (%1)\n" #move " v16, (%2)\n" #move " v24, (%3)") \
      :                                                                                       \
      : "r"(file), "r"((file) + 8 * state.vlenb), "r"((file) + 16 * state.vlenb),             \
        "r"((file) + 24 * state.vlenb)                                                        \
      : "memory")

// Moves of whole registers neither read nor change vl and vtype.
bool execute_on_live_registers(std::uint32_t word) {
  alignas(16) std::array<std::int8_t, 32 * kA100Bytes> file;
  VectorState state{0, 0, 0, 0, 0, file.data()};
  asm volatile(WITH_V("csrr %0, vl\ncsrr %1, vtype\ncsrr %2, vlenb")
               : "=r"(state.vl), "=r"(state.vtype), "=r"(state.vlenb));
  if (state.vlenb > kA100Bytes) {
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
  const bool done = saved != nullptr ? execute(word, *saved) : execute_on_live_registers(word);
  pc += done ? sizeof word : 0;
  return done;
}

}  // namespace rvvtune

#else

void rvvtune::start_emulating() {}

bool rvvtune::emulate_instruction(void* /*context*/) { return false; }

#endif
