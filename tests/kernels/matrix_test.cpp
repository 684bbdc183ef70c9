// The matrix units: who may use them, and that they change no bit.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "driver/linear.h"
#include "kernels/packed_call.h"
#include "support/files.h"

namespace rvvtune::test {
namespace {

using rvvgemm::Feature;

constexpr std::uint64_t kNone = 0;
constexpr std::uint64_t kSome = 0b0101;
constexpr std::uint64_t kAll = ~kNone;

Target with_workers(Target target, std::uint64_t workers) {
  for (rvvgemm::CoreClass& one : target.chip.classes) {
    one.workers = one.has_unit() ? workers : ~workers;
  }
  return target;
}

Target k1(std::uint64_t workers) {
  const rvvgemm::Chip chip = rvvgemm::known_chips().front().with_workers_on({});
  return with_workers(rvvgemm::on_chip({{Feature::rvv, Feature::zvfh}, 256, 8}, chip), workers);
}

std::vector<Format> matrix_formats() {
  std::vector<Format> formats = usual_formats();
  std::erase_if(formats, [](const Format& format) {
    return rvvgemm::find_variant({{Feature::rvv, Feature::ime}}, format.dtype) == nullptr;
  });
  EXPECT_GE(formats.size(), 7U);
  formats.push_back({RVVGEMM_W8A8, RVVGEMM_TYPE_UINT8, 0, false});
  formats.push_back({RVVGEMM_W4A8, RVVGEMM_TYPE_FP32, 128, false});
  formats.push_back({RVVGEMM_W4A8_ZP, RVVGEMM_TYPE_FP32, 128, false});
  for (Format& format : formats) {  // whose results show the last bit
    format.x_type = format.x_type == RVVGEMM_TYPE_BF16 ? RVVGEMM_TYPE_FP32 : format.x_type;
  }
  return formats;
}

class Matrix : public testing::Test {
 protected:
  void SetUp() override {
    if (!target.chip.emulated || !target.chip.has_units()) {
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
    expect_ok(rvvgemm::linear(with_workers(target, kNone),
                              rvvgemm::OneProduct(&given.weight, &given.call).list(), given.call));
    const std::vector<std::byte> expected = given.y;
    for (const auto& order : {std::array{1, 0, 2}, std::array{2, 1, 0}}) {
      std::ranges::fill(given.y, PackedCall::kFill);
      for (const rvvgemm_stage stage : {RVVGEMM_STAGE_PREPARE, RVVGEMM_STAGE_MULTIPLY}) {
        for (const int worker : order) {
          expect_ok(rvvgemm::linear_worker(with_workers(target, kSome),
                                           rvvgemm::OneProduct(&given.weight, &given.call).list(),
                                           given.call, stage, worker));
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
        _exit(rvvgemm::linear(with_workers(target, workers),
                              rvvgemm::OneProduct(&given.weight, &given.call).list(), given.call));
      }
      int status = -1;
      waitpid(child, &status, 0);
      return WEXITSTATUS(status);
    };
    EXPECT_EQ(signal_with(kAll), SIGILL) << describe(given.operands.problem);
    EXPECT_EQ(signal_with(~std::uint64_t{1}), 0) << describe(given.operands.problem);
  }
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
    emulated.chip.emulated = true;
    EXPECT_TRUE(uses_it("default", k1(kSome), 64));
    EXPECT_TRUE(uses_it("matrix", k1(kNone), 64));
    EXPECT_FALSE(uses_it("default", k1(kNone), 64));
    EXPECT_FALSE(uses_it("default", emulated, 64));
    EXPECT_FALSE(uses_it("rvv", k1(kAll), 64));
    EXPECT_FALSE(uses_it("matrix", k1(kAll), 1));
    EXPECT_FALSE(uses_it("matrix", rvvgemm::on_chip(k1(kAll), {}), 64));
  }
}

TEST(MatrixUnit, EachClassOfAK3GetsOnlyItsOwnKernels) {
  if (rvvgemm::matrix_unit_is_turned_off()) {
    GTEST_SKIP() << "RVVGEMM_IME=0";
  }
  // Whatever the target had before, and whichever CPU the worker is said to be on.
  const auto k3 = [](int vlen, int cpu) {
    return rvvgemm::on_chip({{Feature::rvv, Feature::ime, Feature::ime2}, vlen, 8},
                            rvvgemm::known_chips()[1].with_workers_on(std::array{cpu}));
  };
  for (const Format& format : matrix_formats()) {
    const Problem problem = sized(format, 64, 2048, 1536);
    const auto runs = [&](const char* config, const Target& target) {
      const rvvgemm::Plan plan = plan_of(target, problem, named_config(config, target, problem));
      const std::string name = rvvgemm::kernel_name(plan).data();
      return plan.runs_variant(target.chip.class_of_worker(0)) ? name.substr(0, name.find('_'))
                                                               : "rvv";
    };
    for (const char* const config : {"default", "matrix"}) {
      EXPECT_EQ(runs(config, k3(256, 7)), "ime");
      EXPECT_EQ(runs(config, k3(1024, 8)), "ime2");
      EXPECT_EQ(runs(config, k3(256, 8)), "rvv");
      EXPECT_EQ(runs(config, k3(1024, 7)), "rvv");
    }
  }
  EXPECT_FALSE(k3(1024, 8).features.has(rvvgemm::rvv_kernel_on_slabs(RVVGEMM_Q4_0, true).needs))
      << "so a user's tile for the K1's unit is refused there too";
}

TEST(MatrixUnit, DefaultOnTheA100FitsItsL1AndSpreadsThreadsOverItsUnits) {
  if (rvvgemm::matrix_unit_is_turned_off()) {
    GTEST_SKIP() << "RVVGEMM_IME=0";
  }
  const rvvgemm::Chip chip = rvvgemm::known_chips()[1].with_workers_on(std::array{8});
  const Target target = rvvgemm::on_chip({{Feature::rvv}, 1024, 8}, chip);
  const Config config = named_config(
      "default", target, sized({RVVGEMM_Q4_0, RVVGEMM_TYPE_FP32, 0, false}, 64, 2048, 1536));
  EXPECT_EQ(config.kb * config.block_n, 16 << 10);
  EXPECT_EQ(config.placement, RVVGEMM_PLACEMENT_SPREAD);
  EXPECT_EQ(chip.usual_placement(256), RVVGEMM_PLACEMENT_COMPACT);
}

}  // namespace
}  // namespace rvvtune::test
