// F, D and Zfh. Arithmetic is done in double precision and rounded to nearest, with no flags.
#include <bit>
#include <cmath>

#include "formats/elements.h"
#include "trace/hart.h"

namespace rvvtune {
namespace {

using U = std::uint64_t;

// By an instruction's `fmt`. A narrow value has ones above it in its register.
constexpr std::array<std::size_t, 3> kWidths{32, 64, 16};

U boxed(U bits, std::size_t width) { return width == 64 ? bits : bits | ~U{0} << width; }

double value_of(U bits, std::size_t width) {
  if (width == 16) {
    return rvvgemm::element_value(&bits, RVVGEMM_TYPE_FP16, 0);
  }
  return width == 64 ? std::bit_cast<double>(bits)
                     : double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))};
}

U register_with(double value, std::size_t width) {
  if (width == 64) {
    return std::bit_cast<U>(value);
  }
  U bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (width == 16) {
    rvvgemm::store_element(&bits, RVVGEMM_TYPE_FP16, 0,
                           std::isfinite(value) ? static_cast<float>(value) : 0);
  }
  return boxed(bits, width);
}

// `kind` is 0 to 3 for 32 bits with and without a sign, and then 64.
U to_integer(double value, std::uint32_t mode, std::size_t kind) {
  const double whole = std::array{std::nearbyint(value), std::trunc(value), std::floor(value),
                                  std::ceil(value), std::round(value)}[mode < 5 ? mode : 0];
  const bool has_sign = kind % 2 == 0;
  const int bits = (kind < 2 ? 32 : 64) - (has_sign ? 1 : 0);
  const double end = std::ldexp(1, bits);
  U result = ~U{0} >> (64 - bits);
  if (whole < 0) {
    result = has_sign ? static_cast<U>(static_cast<std::int64_t>(std::max(whole, -end))) : 0;
  } else if (whole < end) {
    result = static_cast<U>(whole);
  }
  return kind < 2 ? sign_extended(result, 32) : result;
}

double from_integer(U value, std::size_t kind) {
  const U wide = kind == 0 ? sign_extended(value, 32) : (kind == 1 ? value & UINT32_MAX : value);
  return kind % 2 == 0 ? static_cast<double>(static_cast<std::int64_t>(wide))
                       : static_cast<double>(wide);
}

// As `fclass` gives it, but with subnormal numbers as normal ones.
U class_of(double value) {
  if (std::isnan(value)) {
    return U{1} << 9;
  }
  const int from_zero = value == 0 ? 0 : (std::isinf(value) ? 3 : 2);
  return U{1} << (std::signbit(value) ? 3 - from_zero : 4 + from_zero);
}

std::size_t width_of(const Op& op) { return kWidths.at(bits_of(op.word, 26, 25)); }

void compute(Hart& h, const Op& op) {
  const std::size_t width = width_of(op);
  const std::uint32_t funct3 = bits_of(op.word, 14, 12);
  const double a = value_of(h.f[op.rs1], width);
  const double b = value_of(h.f[op.rs2], width);
  const auto give = [&](double value) { h.f[op.rd] = register_with(value, width); };
  switch (const std::uint32_t funct5 = op.word >> 27) {
    case 0x04: {
      const U sign = U{1} << (width - 1);
      const U from = std::array{h.f[op.rs2], ~h.f[op.rs2], h.f[op.rs1] ^ h.f[op.rs2]}.at(funct3);
      h.f[op.rd] = (h.f[op.rs1] & ~sign) | (from & sign);
      return;
    }
    case 0x05:
      give(funct3 == 0 ? std::fmin(a, b) : std::fmax(a, b));
      return;
    case 0x08:
      give(value_of(h.f[op.rs1], kWidths.at(op.rs2)));
      return;
    case 0x0b:
      give(std::sqrt(a));
      return;
    case 0x14:
      h.set(op, std::array{a <= b, a < b, a == b}.at(funct3) ? 1 : 0);
      return;
    case 0x18:
      h.set(op, to_integer(a, funct3, op.rs2));
      return;
    case 0x1a:
      give(from_integer(h.x[op.rs1], op.rs2));
      return;
    case 0x1c:
      h.set(op, funct3 == 0 ? sign_extended(h.f[op.rs1], width) : class_of(a));
      return;
    case 0x1e:
      h.f[op.rd] = boxed(h.x[op.rs1], width);
      return;
    default:
      give(funct5 == 3 ? a / b : std::array{a + b, a - b, a * b}.at(funct5));
      return;
  }
}

void multiply_and_add(Hart& h, const Op& op) {
  const std::size_t width = width_of(op);
  const double product = value_of(h.f[op.rs1], width) * value_of(h.f[op.rs2], width);
  const double addend = value_of(h.f[op.word >> 27], width);
  h.f[op.rd] = register_with((bits_of(op.word, 3, 3) != 0 ? -product : product) +
                                 (bits_of(op.word, 2, 2) != 0 ? -addend : addend),
                             width);
}

template <class Bits>
void load_float(Hart& h, const Op& op) {
  const Address address = h.x[op.rs1] + op.constant;
  h.touch(op, Access::load, address, 1);
  h.f[op.rd] = boxed(h.process.read<Bits>(address), 8 * sizeof(Bits));
}

template <class Bits>
void store_float(Hart& h, const Op& op) {
  const Address address = h.x[op.rs1] + op.constant;
  h.touch(op, Access::strided_store, address, 1);
  h.process.write(address, static_cast<Bits>(h.f[op.rs2]));
}

}  // namespace

bool decode_float(Op& op) {
  const std::uint32_t major = op.word % 128;
  const std::uint32_t size = bits_of(op.word, 14, 12) - 1;  // beyond 2, it is a vector's
  if (major == opcode::kLoadFloat && size < 3) {
    op.run = std::array{load_float<std::uint16_t>, load_float<std::uint32_t>, load_float<U>}[size];
    op.constant = sign_extended(op.word >> 20, 12);
  } else if (major == opcode::kStoreFloat && size < 3) {
    op.run =
        std::array{store_float<std::uint16_t>, store_float<std::uint32_t>, store_float<U>}[size];
    op.constant = sign_extended(op.word >> 25 << 5 | op.rd, 12);
  } else if (major >= opcode::kFmadd && major <= opcode::kFloat) {
    op.run = major == opcode::kFloat ? compute : multiply_and_add;
  }
  return op.run != nullptr;
}

}  // namespace rvvtune
