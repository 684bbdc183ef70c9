#include <omp.h>
#include <sched.h>

#include <set>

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

}  // namespace
}  // namespace rvvtune::test
