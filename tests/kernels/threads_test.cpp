#include <omp.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <set>

#include "driver/linear.h"
#include "kernels/packed_call.h"
#include "machine/sysfs.h"

namespace rvvtune::test {
namespace {

class TeamOf {
 public:
  explicit TeamOf(int size) { omp_set_num_threads(size); }
  TeamOf(const TeamOf&) = delete;
  TeamOf& operator=(const TeamOf&) = delete;
  ~TeamOf() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

std::vector<std::byte> result_on(const Problem& problem, int threads) {
  PackedCall given(problem, threads);
  expect_ok(rvvgemm_linear(&given.weight, &given.call));
  return given.y;
}

TEST(Threads, ResultsAreBitwiseEqualWhateverTheCountAndTheTeam) {
  for (const Format& format : usual_formats()) {
    for (const int m : {1, 19}) {
      const Problem problem = sized(format, m, 270, 40, true);
      const std::vector<std::byte> alone = result_on(problem, 1);
      for (const auto& [threads, team] :
           {std::pair(2, 8), std::pair(3, 8), std::pair(8, 8), std::pair(8, 3), std::pair(8, 1)}) {
        const TeamOf size(team);
        EXPECT_EQ(result_on(problem, threads), alone)
            << describe(problem) << ", " << threads << " on " << team;
      }
    }
  }
}

TEST(Threads, AnEnginesOwnPoolGetsTheSameResultInAnyOrder) {
  for (const Format& format : usual_formats()) {
    const Problem problem = sized(format, 19, 150, 40, true);
    PackedCall given(problem, 3);
    for (const rvvgemm_stage stage : {RVVGEMM_STAGE_PREPARE, RVVGEMM_STAGE_MULTIPLY}) {
      for (const int worker : {2, 0, 1}) {
        ASSERT_EQ(rvvgemm_linear_worker(&given.weight, &given.call, stage, worker), RVVGEMM_OK);
      }
    }
    EXPECT_EQ(given.y, result_on(problem, 1));
    EXPECT_EQ(rvvgemm_linear_worker(&given.weight, &given.call, RVVGEMM_STAGE_MULTIPLY, 3),
              RVVGEMM_ERROR_THREADS);
  }
}

TEST(Threads, AlternatingCountsStartNoThreadAndChangeNoAffinity) {
  const TeamOf size(8);
  const Problem problem = sized(Format{}, 9, 256, 8);
  cpu_set_t before{};
  sched_getaffinity(0, sizeof before, &before);
  result_on(problem, 8);
  const auto threads = entries_of("/proc/self/task", "");
  for (const int count : {2, 8, 1, 8, 2}) {
    result_on(problem, count);
    EXPECT_TRUE(std::ranges::includes(threads, entries_of("/proc/self/task", "")));
  }
  cpu_set_t after{};
  sched_getaffinity(0, sizeof after, &after);
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
}

TEST(Threads, AForkedChildGetsTheSameBits) {
  const TeamOf size(3);
  PackedCall given(sized(Format{}, 19, 150, 40), 3);
  const std::vector<std::byte> expected = result_on(given.operands.problem, 3);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool ran = rvvgemm_linear(&given.weight, &given.call) == RVVGEMM_OK;
    _exit(ran && given.y == expected ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

// QEMU gives all threads one VLEN, so the plan is made for a narrower core than any of them has.
TEST(Threads, TheCallerTakesOverFromCoresOfAnotherVlen) {
  Target narrower = rvvgemm::this_target();
  if (!narrower.rvv() || narrower.vlen == rvvgemm::kMinVlen) {
    GTEST_SKIP() << "no core is narrower than this one";
  }
  narrower.vlen /= 2;
  ASSERT_FALSE(rvvgemm::describes_this_core(narrower));
  const TeamOf size(3);
  const Operands operands(sized(Format{}, 19, 150, 40));
  EXPECT_TRUE(is_right(narrower, operands, named_config("default", narrower, operands.problem, 3)));
}

// Gives how many threads of the team had `expected` before.
int set_teams_rounding(int mode, int expected) {
  int count = 0;
#pragma omp parallel default(none) firstprivate(mode, expected) reduction(+ : count)
  {
    count += std::fegetround() == expected ? 1 : 0;
    std::fesetround(mode);
  }
  return count;
}

TEST(Threads, NoThreadsRoundingModeChangesABitOrIsChanged) {
  const TeamOf size(3);
  for (Format format : usual_formats()) {
    format.x_type = RVVGEMM_TYPE_FP32;
    for (const auto& [m, threads] : {std::pair(1, 1), std::pair(19, 3)}) {
      PackedCall given(sized(format, m, 150, 64, true), threads);
      const auto outputs = [&] {
        std::vector<std::uint8_t> levels(64);
        float scale = 0;
        expect_ok(
            rvvgemm_quantize_rows(1, 64, given.call.x, format.x_type, 64, levels.data(), &scale));
        expect_ok(rvvgemm_linear(&given.weight, &given.call));
        const std::vector<std::byte> on_team = given.y;
        for (int step = 0; step < 2 * given.schedule.threads; ++step) {
          expect_ok(rvvgemm_linear_worker(&given.weight, &given.call, step / given.schedule.threads,
                                          step % given.schedule.threads));
        }
        return std::tuple(levels, scale, on_team, given.y);
      };
      const auto expected = outputs();
      for (const int mode : {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO}) {
        set_teams_rounding(mode, FE_TONEAREST);
        const auto found = outputs();
        EXPECT_EQ(set_teams_rounding(FE_TONEAREST, mode), 3);
        EXPECT_TRUE(found == expected) << describe(given.operands.problem) << ", mode " << mode;
      }
    }
  }
}

}  // namespace
}  // namespace rvvtune::test
