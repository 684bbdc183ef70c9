#include "cpu/matrix_trial.h"

#if defined(RVVGEMM_HAS_RVV)

#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstddef>

namespace rvvgemm {
namespace {

using Fault = MatrixTrial::Fault;

// No two bytes of an operand are alike, both have either sign, and the sums do not start at zero.
// So another shape, order or signedness gives other sums.
bool gives_right_sums(const MatrixUnit& unit, MultiplyTile multiply) {
  constexpr std::size_t kMostBytes = kIme2.vlen / 8;
  alignas(64) std::array<std::int8_t, kMostBytes> a{};
  alignas(64) std::array<std::int8_t, kMostBytes> b{};
  alignas(64) std::array<std::int32_t, kMostBytes / 2> sums{};
  for (std::size_t i = 0; i < kMostBytes; ++i) {
    a[i] = static_cast<std::int8_t>(129 + 37 * i);
    b[i] = static_cast<std::int8_t>(128 + 91 * i);
    sums[i / 2] = static_cast<std::int32_t>(i) << 16;
  }
  auto expected = sums;
  for (std::size_t i = 0; i < unit.side * unit.side; ++i) {
    for (std::size_t k = 0; k < unit.depth; ++k) {
      expected[i] += a[i / unit.side * unit.depth + k] * b[i % unit.side * unit.depth + k];
    }
  }
  multiply(unit, a.data(), b.data(), sums.data());
  return sums == expected;
}

// The child shares the caller's memory. So it makes system calls by number: a host that wraps the C
// library's functions would record the child's handler or affinity as its own.
std::uint64_t block_only(std::uint64_t signals) {
  std::uint64_t before = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals, &before, sizeof signals);
  return before;
}

struct Child {
  MatrixUnit unit;
  std::uint64_t cpus;
  MultiplyTile multiply;
  MatrixTrial found;
};

// What it has found is always what would be true if it ended at that moment.
int run_child(void* argument) {
  Child& child = *static_cast<Child*>(argument);
  const struct {
    void (*handler)(int) = [](int /*signal*/) { syscall(SYS_exit, 0); };
    std::uint64_t flags = 0;
    std::uint64_t mask = 0;
  } action;
  syscall(SYS_rt_sigaction, SIGILL, &action, nullptr, sizeof action.mask);
  block_only(~(std::uint64_t{1} << (SIGILL - 1)));
  std::uint64_t passed = 0;
  for (std::uint64_t left = child.cpus; left != 0; left &= left - 1) {
    const int cpu = std::countr_zero(left);
    const std::uint64_t only = std::uint64_t{1} << cpu;
    if (syscall(SYS_sched_setaffinity, 0, sizeof only, &only) != 0) {
      continue;
    }
    child.found = {0, Fault::illegal_instruction, cpu};
    if (!gives_right_sums(child.unit, child.multiply)) {
      child.found.fault = Fault::wrong_sums;
      return 0;
    }
    passed |= only;
  }
  child.found = {passed};
  return 0;
}

}  // namespace

void ime::multiply_tile(
    const MatrixUnit& unit, const std::int8_t* a, const std::int8_t* b,
    std::int32_t* c) {  // NOLINT(readability-non-const-parameter): it is written
  const long vtype = 0xc0 | std::countr_zero(static_cast<unsigned>(unit.element_bits / 8)) << 3;
  asm volatile(
      ".option push\n.option arch, +v\n"
      "vsetvl t0, zero, %3\n"  // those elements, m1, ta, ma
      "vl1r.v v0, (%0)\nvl1r.v v1, (%1)\nvl2r.v v2, (%2)\n"
      ".insn 4, 0xe210312b\n"  // vmadot v2, v0, v1
      "vs2r.v v2, (%2)\n.option pop"
      :
      : "r"(a), "r"(b), "r"(c), "r"(vtype)
      : "t0", "memory");
}

MatrixTrial try_matrix_unit(const MatrixUnit& unit, std::uint64_t cpus, MultiplyTile multiply) {
  if (cpus == 0) {
    return {};
  }
  // It has room for a signal's frame, and for the dynamic linker. The caller's may be small.
  // Threads on two classes of cores may try their units at the same time.
  alignas(16) static std::array<std::array<std::byte, std::size_t{64} << 10>, kMatrixUnits.size()>
      stacks;
  auto& stack = stacks[static_cast<std::size_t>(unit_for(unit.vlen) - kMatrixUnits.data())];
  const int error = errno;
  Child child{unit, cpus, multiply, {0, Fault::no_process}};
  // No handler of the host's may run in the child. The flags name no signal for its end.
  const std::uint64_t blocked = block_only(~std::uint64_t{0});
  if (const int id = clone(run_child, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &child);
      id > 0) {
    syscall(SYS_wait4, id, nullptr, __WALL, nullptr);
  }
  block_only(blocked);
  errno = error;
  return child.found;
}

}  // namespace rvvgemm

#endif
