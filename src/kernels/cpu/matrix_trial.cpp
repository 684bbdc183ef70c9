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

// Row i of A is (i + 1, 1, 0, ..) and row j of B is (16, j + 1, 0, ..), as in the trial on a K1 in
// ucb-bar/ModelBlaster. The second product is of extremes, at the last k, and adds to the first.
bool gives_right_sums(MultiplyTile multiply) {
  alignas(32) std::array<std::int8_t, 32> a{};
  alignas(32) std::array<std::int8_t, 32> b{};
  alignas(32) std::array<std::int32_t, 16> sums{};
  for (std::size_t row = 0; row < 4; ++row) {
    a[8 * row] = b[8 * row + 1] = static_cast<std::int8_t>(row + 1);
    a[8 * row + 1] = 1;
    b[8 * row] = 16;
  }
  multiply(a.data(), b.data(), sums.data());
  a = b = {};
  a.back() = -127;
  b.back() = -128;
  multiply(a.data(), b.data(), sums.data());
  return sums ==
         std::array{17, 18, 19, 20, 33, 34, 35, 36, 49, 50, 51, 52, 65, 66, 67, 68 + 127 * 128};
}

// The child shares the caller's memory. So it makes system calls by number: a host that wraps the C
// library's functions would record the child's handler or affinity as its own.
std::uint64_t block_only(std::uint64_t signals) {
  std::uint64_t before = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals, &before, sizeof signals);
  return before;
}

struct Child {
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
    if (!gives_right_sums(child.multiply)) {
      child.found.fault = Fault::wrong_sums;
      return 0;
    }
    passed |= only;
  }
  child.found = {passed};
  return 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it
void ime::multiply_tile(const std::int8_t* a, const std::int8_t* b, std::int32_t* c) {
  asm volatile(
      ".option push\n.option arch, +v\n"
      "vsetvli t0, zero, e8, m1, ta, ma\n"
      "vl1r.v v0, (%0)\nvl1r.v v1, (%1)\nvl2r.v v2, (%2)\n"
      ".insn 4, 0xe210312b\n"  // vmadot v2, v0, v1
      "vs2r.v v2, (%2)\n.option pop"
      :
      : "r"(a), "r"(b), "r"(c)
      : "t0", "memory");
}

MatrixTrial try_matrix_unit(std::uint64_t cpus, MultiplyTile multiply) {
  if (cpus == 0) {
    return {};
  }
  // It has room for a signal's frame, and for the dynamic linker. The caller's may be small.
  alignas(16) static std::array<std::byte, std::size_t{64} << 10> stack;
  const int error = errno;
  Child child{cpus, multiply, {0, Fault::no_process}};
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
