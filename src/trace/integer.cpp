// RV64I with M, A, Zicsr, Zicbop, Zba, Zbb and Zbs. Each row has an instruction's fixed bits, as in
// the RISC-V manual's listings, and what it computes.
#include <bit>

#include "trace/hart.h"

namespace rvvtune {
namespace {

using U = std::uint64_t;
using S = std::int64_t;
using Word = std::uint32_t;
using Run = void (*)(Hart&, const Op&);
__extension__ using Wide = __int128;

constexpr S as_signed(U value) { return static_cast<S>(value); }
constexpr U word(U value) { return sign_extended(value, 32); }
constexpr U low(U value) { return value & UINT32_MAX; }
constexpr U high(Wide a, Wide b) {
  __extension__ using Unsigned = unsigned __int128;
  return static_cast<U>(static_cast<Unsigned>(a) * static_cast<Unsigned>(b) >> 64);
}

constexpr U add(U a, U b) { return a + b; }
constexpr U subtract(U a, U b) { return a - b; }
constexpr U multiply(U a, U b) { return a * b; }
constexpr U both(U a, U b) { return a & b; }
constexpr U either(U a, U b) { return a | b; }
constexpr U differ(U a, U b) { return a ^ b; }
constexpr U equal(U a, U b) { return a == b ? 1 : 0; }
constexpr U less(U a, U b) { return as_signed(a) < as_signed(b) ? 1 : 0; }
constexpr U below(U a, U b) { return a < b ? 1 : 0; }
constexpr U left(U a, U b) { return a << b % 64; }
constexpr U right(U a, U b) { return a >> b % 64; }
constexpr U right_signed(U a, U b) { return static_cast<U>(as_signed(a) >> b % 64); }
constexpr U left32(U a, U b) { return word(a << b % 32); }
constexpr U right32(U a, U b) { return word(low(a) >> b % 32); }
constexpr U right_signed32(U a, U b) { return right_signed(word(a), b % 32); }
constexpr U rotate(U a, U b) { return std::rotr(a, static_cast<int>(b % 64)); }
constexpr U divide(U a, U b) {
  return b == 0 ? ~b : static_cast<U>(Wide{as_signed(a)} / as_signed(b));
}
constexpr U divide_unsigned(U a, U b) { return b == 0 ? ~b : a / b; }
constexpr U rest(U a, U b) { return a - divide(a, b) * b; }
constexpr U rest_unsigned(U a, U b) { return b == 0 ? a : a % b; }
constexpr U least(U a, U b) { return less(a, b) != 0 ? a : b; }
constexpr U most(U a, U b) { return less(a, b) != 0 ? b : a; }
constexpr U least_unsigned(U a, U b) { return std::min(a, b); }
constexpr U most_unsigned(U a, U b) { return std::max(a, b); }
constexpr U set_bit(U a, U b) { return a | left(1, b); }
constexpr U clear_bit(U a, U b) { return a & ~left(1, b); }
constexpr U flip_bit(U a, U b) { return a ^ left(1, b); }
constexpr U one_bit(U a, U b) { return right(a, b) & 1; }
constexpr U second(U /*a*/, U b) { return b; }

template <auto F, U (*Narrow)(U) = word>
constexpr U in_32_bits(U a, U b) {
  return word(F(Narrow(a), Narrow(b)));
}
template <int Shift, bool Narrows = false>
constexpr U shift_and_add(U a, U b) {
  return ((Narrows ? low(a) : a) << Shift) + b;
}

template <auto F>
void on_registers(Hart& h, const Op& op) {
  h.x[op.rd] = F(h.x[op.rs1], h.x[op.rs2]);
}
template <auto F>
void on_constant(Hart& h, const Op& op) {
  h.x[op.rd] = F(h.x[op.rs1], op.constant);
}
template <auto F, U Taken>
void branch(Hart& h, const Op& op) {
  h.pc = F(h.x[op.rs1], h.x[op.rs2]) == Taken ? op.constant : h.pc;
}
void jump(Hart& h, const Op& op) {
  const Address target = (op.word % 128 == opcode::kJalr ? h.x[op.rs1] : 0) + op.constant;
  h.x[op.rd] = std::exchange(h.pc, target & ~U{1});
}
template <class Value>
void load(Hart& h, const Op& op) {
  const Address address = h.x[op.rs1] + op.constant;
  h.touch(op, Access::load, address, 1);
  h.x[op.rd] = static_cast<U>(S{0} + h.process.read<Value>(address));
}
template <class Value>
void store(Hart& h, const Op& op) {
  const Address address = h.x[op.rs1] + op.constant;
  h.touch(op, Access::strided_store, address, 1);
  h.process.write(address, static_cast<Value>(h.x[op.rs2]));
}
void prefetch(Hart& h, const Op& op) {
  h.note(op, Access::prefetch, (h.x[op.rs1] + (op.constant & ~U{31})) / rvvgemm::kCacheLine);
}

// No other thread runs between a load-reserved and its store, which therefore succeeds.
template <auto F, bool IsConditionalStore = false>
void atomic(Hart& h, const Op& op) {
  const Address address = h.x[op.rs1];
  const bool narrow = bits_of(op.word, 14, 12) == 2;
  const U old = narrow ? word(h.process.read<Word>(address)) : h.process.read<U>(address);
  const U value = F(old, narrow ? word(h.x[op.rs2]) : h.x[op.rs2]);
  h.touch(op, Access::strided_store, address, 1);
  narrow ? h.process.write(address, static_cast<Word>(value)) : h.process.write(address, value);
  h.x[op.rd] = IsConditionalStore ? 0 : old;
}

// Rounding modes and flags read as 0, and cannot be changed.
void control_register(Hart& h, const Op& op) {
  constexpr Word kVl = 0xc20;
  const std::array<U, 3> of_vectors{h.vl, h.vtype, h.register_bytes};
  const Word index = (op.word >> 20) - kVl;
  h.x[op.rd] = index < of_vectors.size() ? of_vectors[index] : 0;
}

enum class Form : std::uint8_t { r, i, shift, unary, s, b, u, from_pc, j, atomic, hint };

struct Row {
  Word bits;
  Form form;
  Run run;
};

template <auto F>
constexpr Row r(Word bits) {
  return {bits, Form::r, on_registers<F>};
}
template <auto F>
constexpr Row i(Word bits, Form form = Form::i) {
  return {bits, form, on_constant<F>};
}
template <auto F>
constexpr U of_first(U a, U /*b*/) {
  return static_cast<U>(F(a));
}
template <auto F>
constexpr Row unary(Word bits) {
  return i<of_first<F>>(bits, Form::unary);
}

// clang-format off
constexpr std::array kRows{
    Row{0x00106013, Form::hint, prefetch}, Row{0x00306013, Form::hint, prefetch},
    i<second>(0x37, Form::u), i<second>(0x17, Form::from_pc),
    Row{0x6f, Form::j, jump}, Row{0x67, Form::i, jump},
    Row{0x0063, Form::b, branch<equal, 1>}, Row{0x1063, Form::b, branch<equal, 0>},
    Row{0x4063, Form::b, branch<less, 1>}, Row{0x5063, Form::b, branch<less, 0>},
    Row{0x6063, Form::b, branch<below, 1>}, Row{0x7063, Form::b, branch<below, 0>},
    Row{0x0003, Form::i, load<std::int8_t>}, Row{0x4003, Form::i, load<std::uint8_t>},
    Row{0x1003, Form::i, load<std::int16_t>}, Row{0x5003, Form::i, load<std::uint16_t>},
    Row{0x2003, Form::i, load<std::int32_t>}, Row{0x6003, Form::i, load<Word>},
    Row{0x3003, Form::i, load<S>},
    Row{0x0023, Form::s, store<std::uint8_t>}, Row{0x1023, Form::s, store<std::uint16_t>},
    Row{0x2023, Form::s, store<Word>}, Row{0x3023, Form::s, store<U>},
    i<add>(0x0013), i<less>(0x2013), i<below>(0x3013), i<differ>(0x4013), i<either>(0x6013),
    i<both>(0x7013), i<in_32_bits<add>>(0x001b),
    i<left>(0x1013, Form::shift), i<right>(0x5013, Form::shift), i<right_signed>(0x40005013, Form::shift),
    i<left32>(0x101b, Form::shift), i<right32>(0x501b, Form::shift), i<right_signed32>(0x4000501b, Form::shift),
    r<add>(0x0033), r<subtract>(0x40000033), r<left>(0x1033), r<less>(0x2033), r<below>(0x3033),
    r<differ>(0x4033), r<right>(0x5033), r<right_signed>(0x40005033), r<either>(0x6033), r<both>(0x7033),
    r<in_32_bits<add>>(0x003b), r<in_32_bits<subtract>>(0x4000003b),
    r<left32>(0x103b), r<right32>(0x503b), r<right_signed32>(0x4000503b),
    Row{0x000f, Form::i, nullptr},  // fence
    Row{0x1073, Form::i, control_register}, Row{0x2073, Form::i, control_register},
    Row{0x3073, Form::i, control_register}, Row{0x5073, Form::i, control_register},
    Row{0x6073, Form::i, control_register}, Row{0x7073, Form::i, control_register},

    // M
    r<multiply>(0x02000033), r<in_32_bits<multiply>>(0x0200003b),
    r<[](U a, U b) { return high(as_signed(a), as_signed(b)); }>(0x02001033),
    r<[](U a, U b) { return high(as_signed(a), b); }>(0x02002033),
    r<[](U a, U b) { return high(a, b); }>(0x02003033),
    r<divide>(0x02004033), r<divide_unsigned>(0x02005033), r<rest>(0x02006033), r<rest_unsigned>(0x02007033),
    r<in_32_bits<divide>>(0x0200403b), r<in_32_bits<divide_unsigned, low>>(0x0200503b),
    r<in_32_bits<rest>>(0x0200603b), r<in_32_bits<rest_unsigned, low>>(0x0200703b),

    // A. A load-reserved adds x0.
    Row{0x1000202f, Form::atomic, atomic<add>}, Row{0x1800202f, Form::atomic, atomic<second, true>},
    Row{0x0800202f, Form::atomic, atomic<second>}, Row{0x0000202f, Form::atomic, atomic<add>},
    Row{0x2000202f, Form::atomic, atomic<differ>}, Row{0x6000202f, Form::atomic, atomic<both>},
    Row{0x4000202f, Form::atomic, atomic<either>},
    Row{0x8000202f, Form::atomic, atomic<least>}, Row{0xa000202f, Form::atomic, atomic<most>},
    Row{0xc000202f, Form::atomic, atomic<least_unsigned>}, Row{0xe000202f, Form::atomic, atomic<most_unsigned>},

    // Zba
    r<shift_and_add<1>>(0x20002033), r<shift_and_add<2>>(0x20004033), r<shift_and_add<3>>(0x20006033),
    r<shift_and_add<0, true>>(0x0800003b), r<shift_and_add<1, true>>(0x2000203b),
    r<shift_and_add<2, true>>(0x2000403b), r<shift_and_add<3, true>>(0x2000603b),
    i<[](U a, U b) { return left(low(a), b); }>(0x0800101b, Form::shift),

    // Zbb
    r<[](U a, U b) { return a & ~b; }>(0x40007033), r<[](U a, U b) { return a | ~b; }>(0x40006033),
    r<[](U a, U b) { return ~(a ^ b); }>(0x40004033),
    r<least>(0x0a004033), r<least_unsigned>(0x0a005033), r<most>(0x0a006033), r<most_unsigned>(0x0a007033),
    r<rotate>(0x60005033), i<rotate>(0x60005013, Form::shift),
    r<[](U a, U b) { return rotate(a, -b); }>(0x60001033),
    unary<std::countl_zero<U>>(0x60001013), unary<std::countr_zero<U>>(0x60101013),
    unary<std::popcount<U>>(0x60201013),
    unary<[](U a) { return std::countl_zero(low(a)) - 32; }>(0x6000101b),
    unary<[](U a) { return std::countr_zero(set_bit(a, 32)); }>(0x6010101b),
    unary<[](U a) { return std::popcount(low(a)); }>(0x6020101b),
    unary<[](U a) { return sign_extended(a, 8); }>(0x60401013),
    unary<[](U a) { return sign_extended(a, 16); }>(0x60501013),
    unary<[](U a) { return a & UINT16_MAX; }>(0x0800403b),
    unary<[](U a) { return __builtin_bswap64(a); }>(0x6b805013),

    // Zbs
    r<set_bit>(0x28001033), i<set_bit>(0x28001013, Form::shift),
    r<clear_bit>(0x48001033), i<clear_bit>(0x48001013, Form::shift),
    r<flip_bit>(0x68001033), i<flip_bit>(0x68001013, Form::shift),
    r<one_bit>(0x48005033), i<one_bit>(0x48005013, Form::shift),
};
// clang-format on

// The bits that are fixed, by Form.
constexpr std::array<Word, 11> kMasks{0xfe00707f, 0x707f, 0xfc00707f, 0xfff0707f, 0x707f,    0x707f,
                                      0x7f,       0x7f,   0x7f,       0xf800607f, 0x01f07fff};

U constant_of(Word w, Form form, Address pc) {
  switch (form) {
    case Form::s:
      return sign_extended(bits_of(w, 31, 25) << 5 | bits_of(w, 11, 7), 12);
    case Form::b:
      return pc + sign_extended(bits_of(w, 31, 31) << 12 | bits_of(w, 7, 7) << 11 |
                                    bits_of(w, 30, 25) << 5 | bits_of(w, 11, 8) << 1,
                                13);
    case Form::j:
      return pc + sign_extended(bits_of(w, 31, 31) << 20 | bits_of(w, 19, 12) << 12 |
                                    bits_of(w, 20, 20) << 11 | bits_of(w, 30, 21) << 1,
                                21);
    case Form::u:
    case Form::from_pc:
      return word(w & 0xfffff000) + (form == Form::u ? 0 : pc);
    default:
      return sign_extended(w >> 20, 12);
  }
}

}  // namespace

bool decode_integer(Op& op, Address pc) {
  for (const Row& row : kRows) {
    if ((op.word & kMasks[static_cast<std::size_t>(row.form)]) == row.bits) {
      op.run = row.run;
      op.constant = constant_of(op.word, row.form, pc);
      op.rd = op.rd != 0 ? op.rd : Hart::kNowhere;
      return true;
    }
  }
  return false;
}

}  // namespace rvvtune
