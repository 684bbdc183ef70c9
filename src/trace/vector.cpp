// RVV 1.0, as far as hart.h says. Masks are ignored, so a masked access touches all its elements.
#include <algorithm>

#include "trace/hart.h"

namespace rvvtune {
namespace {

using U = std::uint64_t;
using Word = std::uint32_t;

// What funct3 says of the operands.
enum Operands : std::uint8_t { kIvv, kFvv, kMvv, kIvi, kIvx, kFvf, kMvx, kConfiguration };

Word operands_of(const Op& op) { return bits_of(op.word, 14, 12); }
bool is_masked(const Op& op) { return bits_of(op.word, 25, 25) == 0; }
std::size_t element_bytes(const Hart& h) { return std::size_t{1} << (h.vtype >> 3 & 3); }
std::byte* group_at(Hart& h, std::size_t first) { return &h.v[first * h.register_bytes]; }
bool is_known(const Hart& h, std::size_t first) { return (h.known >> first & 1) != 0; }

// For a result of so many bytes.
void set_known(Hart& h, std::size_t first, std::size_t bytes, bool known) {
  for (std::size_t done = 0; done < bytes; done += h.register_bytes, ++first) {
    h.known = (h.known & ~(1U << first % 32)) | (known ? 1U << first % 32 : 0);
  }
}

U element(Hart& h, std::size_t first, std::size_t index, std::size_t bytes) {
  U value = 0;
  std::memcpy(&value, group_at(h, first) + index * bytes, is_known(h, first) ? bytes : 0);
  return value;
}

void configure(Hart& h, const Op& op) {
  const bool immediate = op.word >> 30 == 3;
  h.vtype = op.word >> 30 == 2 ? h.x[op.rs2] : bits_of(op.word, 27, 20);
  const U most = (h.register_bytes << ((h.vtype + 4) & 7)) >> (4 + (h.vtype >> 3 & 3));
  const U wanted = immediate ? op.rs1 : (op.rs1 != 0 ? h.x[op.rs1] : (op.rd != 0 ? most : h.vl));
  h.vl = std::min(wanted, most);
  h.set(op, h.vl);
}

// `constant` has the bytes of an element, and for whole registers their number.
template <bool Stores, bool Whole>
void move_run(Hart& h, const Op& op) {
  h.known &= ~op.forgotten;
  const Address address = h.x[op.rs1];
  const std::size_t bytes = op.constant * (Whole ? h.register_bytes : h.vl);
  if (bytes == 0) {
    return;
  }
  h.touch(op, Stores ? Access::store : Access::load, address, bytes);
  if constexpr (Stores) {
    std::byte* const to = h.process.writable(address, bytes);
    if (is_known(h, op.rd)) {
      std::memcpy(to, group_at(h, op.rd), bytes);
    }
  } else {
    const std::byte* const from = h.process.readable(address, bytes);
    set_known(h, op.rd, bytes, from != nullptr);
    if (from != nullptr) {
      std::memcpy(group_at(h, op.rd), from, bytes);
    }
  }
}

// Strided and indexed accesses, those of segments and those of masks. Only the first two move data.
template <bool Stores>
void move_elements(Hart& h, const Op& op) {
  constexpr Word kStrided = 2;
  constexpr Word kOfMask = 0x0b;
  h.known &= ~op.forgotten;
  const Word mode = bits_of(op.word, 27, 26);
  const std::size_t fields = (op.word >> 29) + 1;
  const std::size_t bytes = fields * (mode % 2 != 0 ? element_bytes(h) : op.constant);
  const std::size_t count = mode == 0 && op.rs2 == kOfMask ? rvvgemm::ceil_div(h.vl, 8) : h.vl;
  const Access access = Stores ? (mode == 0 ? Access::store : Access::strided_store) : Access::load;
  const bool moves = mode != 0 && fields == 1 && (!Stores || is_known(h, op.rd));
  for (std::size_t i = 0; i < count; ++i) {
    const Address address =
        h.x[op.rs1] + (mode % 2 != 0 ? element(h, op.rs2, i, op.constant)
                                     : i * (mode == kStrided ? h.x[op.rs2] : bytes));
    h.touch(op, access, address, bytes);
    if (moves && Stores) {
      std::memcpy(h.process.writable(address, bytes), group_at(h, op.rd) + i * bytes, bytes);
    } else if (moves) {
      const std::byte* const from = h.process.readable(address, bytes);
      const U zero = 0;
      std::memcpy(group_at(h, op.rd) + i * bytes,
                  from != nullptr ? from : reinterpret_cast<const std::byte*>(&zero), bytes);
    }
  }
  if constexpr (!Stores) {
    set_known(h, op.rd, count * bytes, moves);
  }
}

void to_scalar(Hart& h, const Op& op) {
  constexpr std::size_t kFindsFirst = 0x11;
  h.known &= ~op.forgotten;
  const std::size_t bytes = element_bytes(h);
  const U value = op.rs1 == 0 ? sign_extended(element(h, op.rs2, 0, bytes), 8 * bytes) : 0;
  if (operands_of(op) == kFvv) {
    h.f[op.rd] = value;
  } else {
    h.set(op, op.rs1 == kFindsFirst ? ~U{0} : value);
  }
}

void copy_registers(Hart& h, const Op& op) {
  h.known &= ~op.forgotten;
  const std::size_t bytes = (op.rs1 + std::size_t{1}) * h.register_bytes;
  std::memmove(group_at(h, op.rd), group_at(h, op.rs2), bytes);
  set_known(h, op.rd, bytes, is_known(h, op.rs2));
}

// The operations that compilers use on lists of sizes and pointers, by funct6 and by whether they
// are among the multiplier's.
constexpr Word kM = 64;
enum Operation : std::uint8_t {
  kAdd = 0x00,
  kSubtract = 0x02,
  kAnd = 0x09,
  kOr = 0x0a,
  kSlideUp = 0x0e,
  kSlideDown = 0x0f,
  kMove = 0x17,
  kShiftLeft = 0x25,
  kShiftRight = 0x28,
  kSlideOneDown = kM | 0x0f,
  kMoveToFirst = kM | 0x10,
  kExtend = kM | 0x12,
  kIndices = kM | 0x14,
  kMultiply = kM | 0x25,
};
constexpr std::array kOperations{kAdd,          kSubtract,    kAnd,     kOr,        kSlideUp,
                                 kSlideDown,    kMove,        kExtend,  kShiftLeft, kShiftRight,
                                 kSlideOneDown, kMoveToFirst, kIndices, kMultiply};

U result_at(Hart& h, const Op& op, std::size_t i, std::size_t bytes, U b) {
  const auto a = [&](std::size_t index) { return element(h, op.rs2, index, bytes); };
  switch (static_cast<Operation>(op.constant)) {
    case kAdd:
      return a(i) + b;
    case kSubtract:
      return a(i) - b;
    case kAnd:
      return a(i) & b;
    case kOr:
      return a(i) | b;
    case kMultiply:
      return a(i) * b;
    case kShiftLeft:
      return a(i) << b % (8 * bytes);
    case kShiftRight:
      return a(i) >> b % (8 * bytes);
    case kSlideUp:
      return i < b ? element(h, op.rd, i, bytes) : a(i - b);
    case kSlideDown:
      return b < 8 * h.register_bytes / bytes - i ? a(i + b) : 0;
    case kSlideOneDown:
      return i + 1 < h.vl ? a(i + 1) : b;
    case kIndices:
      return i;
    case kExtend: {
      const std::size_t narrow = std::max<std::size_t>(1, bytes >> (4 - op.rs1 / 2 % 4));
      const U value = element(h, op.rs2, i, narrow);
      return op.rs1 % 2 != 0 ? sign_extended(value, 8 * narrow) : value;
    }
    default:
      return b;
  }
}

// Elements below 32 bits are taken for data, unless they are only set to one value, as memset does.
void compute_elements(Hart& h, const Op& op) {
  h.known &= ~op.forgotten;
  const std::size_t bytes = element_bytes(h);
  const Word operands = operands_of(op);
  const bool from_vector = operands == kIvv || (operands == kMvv && op.constant == kMultiply);
  const bool sets = op.constant == kMove || op.constant == kMoveToFirst || op.constant == kIndices;
  const bool known =
      (sets || op.constant == kSlideOneDown || (bytes >= 4 && is_known(h, op.rs2))) &&
      (!from_vector || is_known(h, op.rs1));
  const std::size_t count = op.constant == kMoveToFirst ? 1 : h.vl;
  const bool is_signed =
      op.constant != kSlideUp && op.constant != kSlideDown && op.constant < kShiftLeft;
  const U scalar = operands != kIvi ? h.x[op.rs1] : (is_signed ? sign_extended(op.rs1, 5) : op.rs1);
  if (known && op.constant == kMove && !from_vector && scalar == 0) {
    std::memset(group_at(h, op.rd), 0, count * bytes);
  } else if (known) {
    for (std::size_t i = 0; i < count; ++i) {
      const U value =
          result_at(h, op, i, bytes, from_vector ? element(h, op.rs1, i, bytes) : scalar);
      std::memcpy(group_at(h, op.rd) + i * bytes, &value, bytes);
    }
  }
  set_known(h, op.rd, count * bytes, known);
}

void decode_access(Op& op) {
  constexpr Word kWhole = 0x08;
  constexpr Word kFaultsOnlyFirst = 0x10;
  const bool stores = op.word % 128 == opcode::kStoreFloat;
  const bool unit_stride = bits_of(op.word, 27, 26) == 0;
  op.constant = U{1} << operands_of(op) % 4;
  op.run = stores ? move_elements<true> : move_elements<false>;
  if (unit_stride && op.rs2 == kWhole) {
    op.constant = (op.word >> 29) + 1;
    op.run = stores ? move_run<true, true> : move_run<false, true>;
  } else if (unit_stride && op.word >> 29 == 0 && op.rs2 % kFaultsOnlyFirst == 0) {
    op.run = stores ? move_run<true, false> : move_run<false, false>;
  }
}

}  // namespace

bool decode_vector(Op& op) {
  constexpr Word kToScalar = 0x10;
  constexpr Word kCopiesRegisters = 0x27;
  constexpr Word kOfIndices = 0x11;
  const Word major = op.word % 128;
  if (major == opcode::kLoadFloat || major == opcode::kStoreFloat) {
    decode_access(op);
    return true;
  }
  if (major != opcode::kVector) {
    return major == opcode::kCustom;  // a vendor's, which is taken to compute on vectors
  }
  const Word operands = operands_of(op);
  const Word funct6 = op.word >> 26;
  op.constant = funct6 | (operands == kMvv || operands == kMvx ? kM : 0);
  if (operands == kConfiguration) {
    op.run = configure;
  } else if (funct6 == kToScalar && (operands == kMvv || operands == kFvv)) {
    op.run = to_scalar;
  } else if (funct6 == kCopiesRegisters && operands == kIvi) {
    op.run = copy_registers;
  } else if (operands != kFvv && operands != kFvf && !is_masked(op) &&
             std::ranges::count(kOperations, op.constant) != 0 &&
             (op.constant != kIndices || op.rs1 == kOfIndices) &&
             (op.constant != kSlideUp || operands != kIvv)) {
    op.run = compute_elements;
  }
  return true;
}

}  // namespace rvvtune
