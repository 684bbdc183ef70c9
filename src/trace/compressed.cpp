// The C extension, by the tables of the RISC-V manual.
#include "trace/hart.h"

namespace rvvtune {
namespace {

using Word = std::uint32_t;

// The bits from 12 down to 2 each go to the bit of the immediate that is listed, or to none.
constexpr int kNo = -1;
using Scatter = std::array<int, 11>;
constexpr Scatter kSix{5, kNo, kNo, kNo, kNo, kNo, 4, 3, 2, 1, 0};
constexpr Scatter kOnStack{5, 4, 9, 8, 7, 6, 2, 3, kNo, kNo, kNo};
constexpr Scatter kStackStep{9, kNo, kNo, kNo, kNo, kNo, 4, 6, 8, 7, 5};
constexpr Scatter kWordOffset{5, 4, 3, kNo, kNo, kNo, 2, 6, kNo, kNo, kNo};
constexpr Scatter kDoubleOffset{5, 4, 3, kNo, kNo, kNo, 7, 6, kNo, kNo, kNo};
constexpr Scatter kWordFromStack{5, kNo, kNo, kNo, kNo, kNo, 4, 3, 2, 7, 6};
constexpr Scatter kDoubleFromStack{5, kNo, kNo, kNo, kNo, kNo, 4, 3, 8, 7, 6};
constexpr Scatter kWordToStack{5, 4, 3, 2, 7, 6, kNo, kNo, kNo, kNo, kNo};
constexpr Scatter kDoubleToStack{5, 4, 3, 8, 7, 6, kNo, kNo, kNo, kNo, kNo};
constexpr Scatter kJump{11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5};
constexpr Scatter kBranchOffset{8, 4, 3, kNo, kNo, kNo, 7, 6, 2, 1, 5};

Word gathered(Word half, const Scatter& places) {
  Word value = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    value |= places[i] == kNo ? 0 : (half >> (12 - i) & 1U) << places[i];
  }
  return value;
}

Word with_sign(Word half, const Scatter& places) {
  return static_cast<Word>(
      sign_extended(gathered(half, places), static_cast<std::size_t>(places[0]) + 1));
}

Word i_type(Word major, Word funct3, Word rd, Word rs1, Word immediate) {
  return immediate << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | major;
}
Word r_type(Word major, Word funct3, Word funct7, Word rd, Word rs1, Word rs2) {
  return i_type(major, funct3, rd, rs1, funct7 << 5 | rs2);
}
Word s_type(Word major, Word funct3, Word rs1, Word rs2, Word offset) {
  return r_type(major, funct3, offset >> 5, offset & 31, rs1, rs2);
}

Word arithmetic(Word half, Word rd, Word rs2) {
  const Word kind = bits_of(half, 11, 10);
  if (kind < 2) {
    return i_type(opcode::kImmediate, 5, rd, rd, kind << 10 | gathered(half, kSix));
  }
  if (kind == 2) {
    return i_type(opcode::kImmediate, 7, rd, rd, with_sign(half, kSix));
  }
  const Word which = bits_of(half, 6, 5);
  const Word subtracts = which == 0 ? 0x20 : 0;
  if (bits_of(half, 12, 12) == 0) {
    return r_type(opcode::kRegister, std::array{0U, 4U, 6U, 7U}[which], subtracts, rd, rd, rs2);
  }
  return which < 2 ? r_type(opcode::kRegister32, 0, subtracts, rd, rd, rs2) : 0;
}

}  // namespace

std::uint32_t expanded(std::uint32_t half) {
  using namespace opcode;
  constexpr Word kSp = Hart::kSp;
  const Word rd = bits_of(half, 11, 7);
  const Word rs2 = bits_of(half, 6, 2);
  const Word first = 8 + rd % 8;  // the two of the eight registers that short fields name
  const Word second = 8 + rs2 % 8;
  const Word bit = bits_of(half, 12, 12);
  const Word jump = with_sign(half, kJump);
  const Word branch = with_sign(half, kBranchOffset);
  switch (bits_of(half, 1, 0) << 4 | bits_of(half, 15, 13)) {  // the quadrant, and funct3
    case 0x00:
      return half == 0 ? 0 : i_type(kImmediate, 0, second, kSp, gathered(half, kOnStack));
    case 0x01:
      return i_type(kLoadFloat, 3, second, first, gathered(half, kDoubleOffset));
    case 0x02:
      return i_type(kLoad, 2, second, first, gathered(half, kWordOffset));
    case 0x03:
      return i_type(kLoad, 3, second, first, gathered(half, kDoubleOffset));
    case 0x05:
      return s_type(kStoreFloat, 3, first, second, gathered(half, kDoubleOffset));
    case 0x06:
      return s_type(kStore, 2, first, second, gathered(half, kWordOffset));
    case 0x07:
      return s_type(kStore, 3, first, second, gathered(half, kDoubleOffset));
    case 0x10:
      return i_type(kImmediate, 0, rd, rd, with_sign(half, kSix));
    case 0x11:
      return i_type(kImmediate32, 0, rd, rd, with_sign(half, kSix));
    case 0x12:
      return i_type(kImmediate, 0, rd, 0, with_sign(half, kSix));
    case 0x13:
      return rd == kSp ? i_type(kImmediate, 0, rd, rd, with_sign(half, kStackStep))
                       : with_sign(half, kSix) << 12 | rd << 7 | kLui;
    case 0x14:
      return arithmetic(half, first, second);
    case 0x15:
      return i_type(kJal, 0, 0, 0, (jump & 0xffe) | bit) | (jump & 0xff000);
    case 0x16:
    case 0x17:
      return s_type(kBranch, bits_of(half, 13, 13), first, 0, (branch & 0xffe) | bit);
    case 0x20:
      return i_type(kImmediate, 1, rd, rd, gathered(half, kSix));
    case 0x21:
      return i_type(kLoadFloat, 3, rd, kSp, gathered(half, kDoubleFromStack));
    case 0x22:
      return i_type(kLoad, 2, rd, kSp, gathered(half, kWordFromStack));
    case 0x23:
      return i_type(kLoad, 3, rd, kSp, gathered(half, kDoubleFromStack));
    case 0x24:
      return rs2 != 0 ? r_type(kRegister, 0, 0, rd, bit * rd, rs2)
                      : (rd != 0 ? i_type(kJalr, 0, bit, rd, 0) : 0);
    case 0x25:
      return s_type(kStoreFloat, 3, kSp, rs2, gathered(half, kDoubleToStack));
    case 0x26:
      return s_type(kStore, 2, kSp, rs2, gathered(half, kWordToStack));
    case 0x27:
      return s_type(kStore, 3, kSp, rs2, gathered(half, kDoubleToStack));
    default:
      return 0;
  }
}

}  // namespace rvvtune
