// The matrix unit: who may use it, how workers share a call, and that it changes no bit.
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "driver/linear.h"
#include "driver/sharing.h"
#include "kernels/packed_call.h"
#include "machine/matrix_check.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

using rvvgemm::Feature;

constexpr std::uint64_t kNone = 0;
constexpr std::uint64_t kSome = 0b0101;
constexpr std::uint64_t kAll = ~kNone;

Target with_workers(Target target, std::uint64_t workers) {
  target.matrix.workers = workers;
  return target;
}

Target k1(std::uint64_t workers) {
  return rvvgemm::with_matrix_unit({{Feature::rvv, Feature::zvfh}, 256, 8}, {0b1111, workers});
}

std::vector<Format> matrix_formats() {
  std::vector<Format> formats;
  for (const rvvgemm_dtype dtype :
       {RVVGEMM_W8A8, RVVGEMM_Q4_0, RVVGEMM_Q8_0, RVVGEMM_Q5_0, RVVGEMM_Q4_K}) {
    formats.push_back({dtype, RVVGEMM_TYPE_FP32, 0, false});
  }
  formats.push_back({RVVGEMM_W8A8, RVVGEMM_TYPE_UINT8, 0, false});
  for (const rvvgemm_dtype dtype : {RVVGEMM_W4A8, RVVGEMM_W4A8_ZP}) {
    for (const int group_size : {32, 128}) {
      formats.push_back({dtype, RVVGEMM_TYPE_FP32, group_size, false});
    }
  }
  return formats;
}

class Matrix : public testing::Test {
 protected:
  void SetUp() override {
    if (!target.matrix.emulated) {
      GTEST_SKIP() << "only an emulated unit can be given to any worker";
    }
  }

  const Target target = rvvgemm::this_target();
};

TEST_F(Matrix, TheBitsAreTheSameWhicheverWorkersHaveTheUnit) {
  for (const Format& format : matrix_formats()) {
    const Operands operands(sized(format, 11, 43, 300, true));
    Config config = named_config("matrix", target, operands.problem, 1);
    ASSERT_EQ(config.method, RVVGEMM_METHOD_MATRIX);
    config.block_n = 16;
    config.kb = 256;
    const auto expected = run_kernel(with_workers(target, kNone), operands, config);
    ASSERT_TRUE(matches(operands.reference(), operands, config, expected));
    for (const auto& [threads, workers] :
         {std::pair(1, kAll), std::pair(2, kSome), std::pair(3, kNone), std::pair(3, kAll),
          std::pair(8, kSome)}) {
      config.threads = threads;
      EXPECT_TRUE(run_kernel(with_workers(target, workers), operands, config) == expected)
          << describe(operands.problem) << ", " << threads << " threads, units " << workers;
    }
  }
}

// The first to run takes all that it may, so each order gives the workers other panels.
TEST_F(Matrix, AnEnginesOwnPoolGetsTheSameBitsInAnyOrder) {
  for (const Format& format : matrix_formats()) {
    PackedCall given(sized(format, 9, 130, 32), 3, "matrix");
    expect_ok(rvvgemm::linear(with_workers(target, kNone), given.weight, given.call));
    const std::vector<std::byte> expected = given.y;
    for (const auto& order : {std::array{1, 0, 2}, std::array{2, 1, 0}}) {
      std::ranges::fill(given.y, PackedCall::kFill);
      for (const rvvgemm_stage stage : {RVVGEMM_STAGE_PREPARE, RVVGEMM_STAGE_MULTIPLY}) {
        for (const int worker : order) {
          expect_ok(rvvgemm::linear_worker(with_workers(target, kSome), given.weight, given.call,
                                           stage, worker));
        }
      }
      EXPECT_TRUE(given.y == expected) << describe(given.operands.problem);
    }
  }
}

// Without the emulator, the instruction ends the process, as it would on cores 4 to 7.
TEST_F(Matrix, OnlyAWorkerThatHasTheUnitRunsItsInstruction) {
  for (const Format& format : matrix_formats()) {
    const PackedCall given(sized(format, 8, 8, 32), 1, "matrix");
    const auto signal_with = [&](std::uint64_t workers) {
      const pid_t child = fork();
      if (child == 0) {
        static_cast<void>(std::signal(SIGILL, [](int number) { _exit(number); }));
        _exit(rvvgemm::linear(with_workers(target, workers), given.weight, given.call));
      }
      int status = -1;
      waitpid(child, &status, 0);
      return WEXITSTATUS(status);
    };
    EXPECT_EQ(signal_with(kAll), SIGILL) << describe(given.operands.problem);
    EXPECT_EQ(signal_with(~std::uint64_t{1}), 0) << describe(given.operands.problem);
  }
}

TEST(MatrixUnit, ServesAThreadOnlyIfItsWholeAffinityHasIt) {
  const std::vector<int>& cpus = allowed_cpus();
  if (cpus.size() < 2 || cpus.front() >= 64) {
    GTEST_SKIP() << "it takes two CPUs";
  }
  const rvvgemm::MatrixUnit on_first{std::uint64_t{1} << cpus.front()};
  cpu_set_t before{};
  sched_getaffinity(0, sizeof before, &before);
  const auto served_on = [&](const std::vector<int>& allowed) {
    cpu_set_t set{};
    for (const int cpu : allowed) {
      CPU_SET(static_cast<std::size_t>(cpu), &set);
    }
    sched_setaffinity(0, sizeof set, &set);
    return on_first.serves(0);
  };
  EXPECT_TRUE(served_on({cpus[0]}));
  EXPECT_FALSE(rvvgemm::MatrixUnit().serves(0));
  EXPECT_FALSE(served_on({cpus[0], cpus[1]}));  // though it has just run on the first
  EXPECT_FALSE(served_on({cpus[1]}));
  sched_setaffinity(0, sizeof before, &before);
}

TEST(MatrixUnit, NeedsRvvAtItsOwnVlen) {
  const rvvgemm::MatrixUnit unit{0b1111};
  EXPECT_FALSE(rvvgemm::with_matrix_unit({{Feature::rvv}, 1024}, unit).features.has(Feature::ime));
  EXPECT_FALSE(rvvgemm::with_matrix_unit({{}, 256}, unit).features.has(Feature::ime));
  EXPECT_EQ(k1(kAll).features.has(Feature::ime), !rvvgemm::matrix_unit_is_turned_off());
}

TEST(MatrixUnit, DefaultUsesItForAPrefillWhoseCallerHasIt) {
  if (rvvgemm::matrix_unit_is_turned_off()) {
    GTEST_SKIP() << "RVVGEMM_IME=0";
  }
  for (const Format& format : matrix_formats()) {
    const auto uses_it = [&](const char* name, const Target& target, int m) {
      return named_config(name, target, sized(format, m, 2048, 1536)).method ==
             RVVGEMM_METHOD_MATRIX;
    };
    Target emulated = k1(kAll);
    emulated.matrix.emulated = true;
    EXPECT_TRUE(uses_it("default", k1(kSome), 64));
    EXPECT_TRUE(uses_it("matrix", k1(kNone), 64));
    EXPECT_FALSE(uses_it("default", k1(kNone), 64));
    EXPECT_FALSE(uses_it("default", emulated, 64));
    EXPECT_FALSE(uses_it("rvv", k1(kAll), 64));
    EXPECT_FALSE(uses_it("matrix", k1(kAll), 1));
    EXPECT_FALSE(uses_it("matrix", rvvgemm::with_matrix_unit(k1(kAll), {}), 64));
  }
}

TEST(MatrixUnit, SlowWorkersLeaveTheEndOfACallToTheFastOnes) {
  const Target target{{Feature::rvv, Feature::ime}, 256, 8};
  const Problem problem = sized({RVVGEMM_W8A8, RVVGEMM_TYPE_BF16, 0, false}, 64, 2560, 512);
  const rvvgemm::Plan plan = plan_of(target, problem, named_config("matrix", target, problem, 8));
  const auto taken = [&plan](rvvgemm::Sharing sharing, bool fast) {
    std::size_t next = sharing.next_unit;
    const std::size_t first = next;
    rvvgemm::take_work(plan, sharing, fast, [&](const rvvgemm::Share& share) {
      EXPECT_EQ(share.begin, next);
      next = share.end;
    });
    return next - first;
  };
  const std::size_t lead = plan.kernel->matrix.lead;
  ASSERT_EQ(plan.units(), 40U);
  EXPECT_EQ(taken({0, 0}, false), 40U);  // no one else may ever come
  EXPECT_EQ(taken({3, 4}, true), 37U);
  EXPECT_EQ(taken({0, 4}, false), 40 - 4 * (lead - 1));
  EXPECT_EQ(taken({39, 1}, false), 0U);
}

}  // namespace
}  // namespace rvvtune::test
