// One RISC-V hardware thread, which runs a program far enough to know its path and its addresses.
//
// It carries out every scalar instruction. Of the vector instructions it carries out only those
// that can move or make an address. All others leave their result unknown, which reads as zero and
// is never stored. So a kernel costs almost nothing, and runs as it would on operands of zero.
#pragma once

#include <array>

#include "cpu/rounding.h"
#include "replay/accesses.h"
#include "trace/process.h"

namespace rvvtune {

struct Hart;

// A decoded instruction.
struct Op {
  void (*run)(Hart&, const Op&) = nullptr;  // null if there is nothing to do
  std::uint64_t constant = 0;               // its immediate, or the address that it names
  std::uint32_t word = 0;                   // at its full length
  std::uint32_t forgotten = 0;  // the vector registers that became unknown just before it
  std::uint16_t place = 0;      // in its block
  std::uint8_t rd = 0;
  std::uint8_t rs1 = 0;
  std::uint8_t rs2 = 0;
};

constexpr std::uint32_t bits_of(std::uint32_t word, int highest, int lowest) {
  return word >> lowest & ((2U << (highest - lowest)) - 1);
}

constexpr std::uint64_t sign_extended(std::uint64_t value, std::size_t bits) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits));
}

// The major opcodes of the RISC-V manual.
namespace opcode {
inline constexpr std::uint32_t kLoad = 0x03, kLoadFloat = 0x07, kFence = 0x0f, kImmediate = 0x13,
                               kAuipc = 0x17, kImmediate32 = 0x1b, kStore = 0x23,
                               kStoreFloat = 0x27, kCustom = 0x2b, kAtomic = 0x2f, kRegister = 0x33,
                               kLui = 0x37, kRegister32 = 0x3b, kFmadd = 0x43, kFmsub = 0x47,
                               kFnmsub = 0x4b, kFnmadd = 0x4f, kFloat = 0x53, kVector = 0x57,
                               kBranch = 0x63, kJalr = 0x67, kJal = 0x6f, kSystem = 0x73;
}  // namespace opcode

struct Hart {
  static constexpr std::uint8_t kNowhere = 32;  // where what is written to x0 goes
  static constexpr std::size_t kRa = 1, kSp = 2, kGp = 3, kTp = 4, kA0 = 10, kA7 = 17;

  Hart(const Process& memory, std::size_t vlen)
      : process(memory), register_bytes(vlen / 8), v(register_bytes * 2 * 32) {}

  void set(const Op& op, std::uint64_t value) { x[op.rd != 0 ? op.rd : kNowhere] = value; }

  // Notes the lines of an access. One that was lately used in the same way must still be in L1, and
  // is left out.
  void touch(const Op& op, Access access, Address address, std::size_t bytes) {
    const std::uint64_t use = access == Access::store || access == Access::strided_store ? 2 : 1;
    const Address last = (address + bytes - 1) / rvvgemm::kCacheLine;
    for (Address line = address / rvvgemm::kCacheLine; line <= last; ++line) {
      std::uint64_t& seen = recent[line % recent.size()];
      if ((seen | (3 ^ use)) != (line << 2 | 3)) {
        seen = (seen >> 2 == line && use == 2 ? seen : line << 2) | use;
        note(op, access, line);
      }
    }
  }
  void note(const Op& op, Access access, Address line) {
    accesses.push_back(
        {static_cast<Line>(line), static_cast<std::uint16_t>(path_length + op.place), access});
  }

  std::array<std::uint64_t, kNowhere + 1> x{};
  std::array<std::uint64_t, 32> f{};
  Address pc = 0;  // of the next block
  const Process& process;

  std::size_t register_bytes;
  std::vector<std::byte> v;  // with room for a group that starts at any register
  std::uint32_t known = 0;   // a bit for each group of vector registers, at its first
  std::uint64_t vtype = 0;
  std::uint64_t vl = 0;

  std::uint32_t path_length = 0;  // before the block that is running
  std::vector<LineAccess> accesses;
  std::array<std::uint64_t, 32> recent{};  // a line, and whether it was stored and loaded
};

// The 32-bit instruction that a 16-bit one stands for, or 0.
std::uint32_t expanded(std::uint32_t half);

// These fill in `run` and `constant`, and give false for an instruction that they do not know.
bool decode_integer(Op& op, Address pc);
bool decode_float(Op& op);
bool decode_vector(Op& op);

}  // namespace rvvtune
