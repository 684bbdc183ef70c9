// The emulator of the A100's instruction, against vectors that were worked out by hand from
// SpacemiT's manual. The words are those of LLVM's assembler tests.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cpu/target.h"

#if defined(__riscv)

namespace rvvgemm {
namespace {

using Operand = std::array<std::uint8_t, 128>;
using Sums = std::array<std::int32_t, 64>;

// smt.vmadot v0, v31, v2, with both operands signed.
constexpr std::uint32_t kInt8 = 0xe22fb02b;
constexpr std::uint32_t kInt4 = 0xc22fb02b;
constexpr std::uint32_t kSignedA = 2 << 12;
constexpr std::uint32_t kSignedB = 1 << 12;

constexpr long kBytes = 0;     // e8, m1
constexpr long kWords = 0x10;  // e32, m1

template <std::uint32_t Word>
Sums run(const Operand& a, const Operand& b, Sums sums = {}, long vtype = kWords, long vl = -1) {
  asm volatile(
      ".option push\n.option arch, +v\n"
      "vl1r.v v31, (%0)\nvl1r.v v2, (%1)\nvl2r.v v0, (%2)\nvsetvl zero, %3, %4\n"
      ".insn 4, %5\nvs2r.v v0, (%2)\n.option pop"
      :
      : "r"(a.data()), "r"(b.data()), "r"(sums.data()), "r"(vl), "r"(vtype),
        "i"(std::uint64_t{Word})
      : "memory");
  return sums;
}

// first(i) and second(i) are the first two bytes of row i.
Operand rows_of(auto first, auto second) {
  Operand operand{};
  for (std::size_t i = 0; i < 8; ++i) {
    operand[16 * i] = static_cast<std::uint8_t>(first(i));
    operand[16 * i + 1] = static_cast<std::uint8_t>(second(i));
  }
  return operand;
}

Sums table_of(int factor) {
  Sums sums{};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i] = factor * static_cast<int>(i / 8 + 1) + static_cast<int>(i % 8 + 1);
  }
  return sums;
}

class A100Emulator : public testing::Test {
 protected:
  void SetUp() override {
    if (!this_target().chip.emulated || !this_target().features.has(Feature::ime2)) {
      GTEST_SKIP() << "it takes QEMU at VLEN 1024";
    }
  }
};

TEST_F(A100Emulator, GivesTheVectorsOfInt8AtAnyElementWidth) {
  const Operand a = rows_of([](auto i) { return i + 1; }, [](auto) { return 1; });
  const Operand b = rows_of([](auto) { return 16; }, [](auto j) { return j + 1; });
  EXPECT_EQ(run<kInt8>(a, b), table_of(16));
  EXPECT_EQ(run<kInt8>(a, b, {}, kBytes), table_of(16));
}

TEST_F(A100Emulator, GivesTheVectorsOfUnsignedInt4) {
  const Operand a = rows_of([](auto i) { return 1 << 4 | (i + 1); }, [](auto) { return 0; });
  const Operand b = rows_of([](auto j) { return (j + 1) << 4 | 9; }, [](auto) { return 0; });
  EXPECT_EQ(run<kInt4 & ~(kSignedA | kSignedB)>(a, b), table_of(9));
}

TEST_F(A100Emulator, TakesEachOperandsSignFromTheWordAndWrapsAround) {
  Operand a{};
  Operand b{};
  a.back() = 0xf0;
  b.back() = 0x80;
  EXPECT_EQ(run<kInt8>(a, b).back(), -16 * -128);
  EXPECT_EQ(run<kInt8 & ~kSignedA>(a, b).back(), 240 * -128);
  EXPECT_EQ(run<kInt8 & ~kSignedB>(a, b).back(), -16 * 128);
  EXPECT_EQ(run<kInt4>(a, b).back(), -1 * -8);
  EXPECT_EQ(run<kInt4 & ~kSignedB>(a, b).back(), -1 * 8);
  Sums full{};
  full.back() = INT32_MAX;
  EXPECT_EQ(run<kInt4>(a, b, full).back(), INT32_MIN + 7);
}

TEST_F(A100Emulator, RefusesWhatIsNotKnownToWork) {
  const auto dies = [](const auto& call) {
    const pid_t child = fork();
    if (child == 0) {
      close(STDERR_FILENO);  // QEMU would name the signal
      call(Operand{});
      _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGILL;
  };
  EXPECT_FALSE(dies([](auto in) { run<kInt8>(in, in); }));
  EXPECT_TRUE(dies([](auto in) { run<kInt8>(in, in, {}, kWords, 31); })) << "a short vl";
  EXPECT_TRUE(dies([](auto in) { run<kInt8>(in, in, {}, kWords | 1); })) << "LMUL 2";
  EXPECT_TRUE(dies([](auto in) { run<kInt8 | 5 << 7>(in, in); })) << "an odd pair";
  EXPECT_TRUE(dies([](auto in) { run<kInt8 | 2 << 7>(in, in); })) << "sums over an operand";
  EXPECT_TRUE(dies([](auto in) { run<0x9e2fc02b>(in, in); })) << "the FP16 form";
}

}  // namespace
}  // namespace rvvgemm

#endif
