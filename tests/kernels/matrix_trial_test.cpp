// The library's trial of the matrix unit. It needs a real Linux, which tests/linux boots: QEMU's
// user mode cannot start a child that sends no SIGCHLD.
#include "cpu/matrix_trial.h"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>

#include <csignal>

#if defined(__riscv)

namespace rvvgemm {
namespace {

template <class Operand>
void multiply_as(const MatrixUnit& unit, const std::int8_t* a, const std::int8_t* b,
                 std::int32_t* c) {
  const std::size_t operand = unit.side * unit.depth;
  for (std::size_t i = 0; i < unit.side * operand; ++i) {
    c[i / unit.depth] +=
        static_cast<Operand>(a[i / operand * unit.depth + i % unit.depth]) * b[i % operand];
  }
}

void multiply_except_on_cpu_1(const MatrixUnit& unit, const std::int8_t* a, const std::int8_t* b,
                              std::int32_t* c) {
  unsigned cpu = 0;
  getcpu(&cpu, nullptr);
  if (cpu == 1) {
    asm volatile("unimp");
  }
  multiply_as<std::int8_t>(unit, a, b, c);
}

class TrialOfTheUnit : public testing::Test {
 protected:
  using Fault = MatrixTrial::Fault;

  void SetUp() override {
    if (try_matrix_unit(kIme, 1, multiply_as<std::int8_t>).fault == Fault::no_process) {
      GTEST_SKIP() << "this needs a real Linux";
    }
  }
};

TEST_F(TrialOfTheUnit, PassesOnlyTheCpusThatRanIt) {
  for (const MatrixUnit& unit : kMatrixUnits) {
    const MatrixTrial trial = try_matrix_unit(unit, 0b11 | (1ULL << 63), multiply_as<std::int8_t>);
    EXPECT_EQ(trial.fault, Fault::none);
    EXPECT_EQ(trial.passed_cpus, 0b11U);
  }
}

TEST_F(TrialOfTheUnit, FindsAnInstructionThatMeansSomethingElse) {
  for (const MultiplyTile wrong : std::initializer_list<MultiplyTile>{
           multiply_as<std::uint8_t>,
           [](const auto& unit, auto a, auto b, auto c) {
             multiply_as<std::int8_t>(unit, b, a, c);
           },
           [](const auto& unit, auto a, auto b, auto c) {
             multiply_as<std::int8_t>(unit.feature == Feature::ime ? kIme2 : kIme, a, b, c);
           }}) {
    for (const MatrixUnit& unit : kMatrixUnits) {
      const MatrixTrial trial = try_matrix_unit(unit, 0b11, wrong);
      EXPECT_EQ(trial.fault, Fault::wrong_sums);
      EXPECT_EQ(trial.passed_cpus, 0U);
    }
  }
}

TEST_F(TrialOfTheUnit, LeavesNoTraceInItsHostWhenOneCpuRefuses) {
  static volatile std::sig_atomic_t caught = 0;
  const auto note = [](int signal) { caught = signal; };
  const auto on_illegal = std::signal(SIGILL, note);
  const auto on_child = std::signal(SIGCHLD, note);
  cpu_set_t before{};
  cpu_set_t after{};
  sched_getaffinity(0, sizeof before, &before);
  const MatrixTrial trial = try_matrix_unit(kIme2, 0b11, multiply_except_on_cpu_1);
  sched_getaffinity(0, sizeof after, &after);

  EXPECT_EQ(trial.fault, Fault::illegal_instruction);
  EXPECT_EQ(trial.faulty_cpu, 1);
  EXPECT_EQ(trial.passed_cpus, 0U);
  EXPECT_EQ(caught, 0);
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
  EXPECT_EQ(waitpid(-1, nullptr, __WALL | WNOHANG), -1);  // no child is left
  EXPECT_EQ(std::signal(SIGILL, on_illegal), +note);
  EXPECT_EQ(std::signal(SIGCHLD, on_child), +note);
}

}  // namespace
}  // namespace rvvgemm

#endif
