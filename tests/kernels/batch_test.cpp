// A row's bits depend on neither its batch nor the schedule.
#include "kernels/harness.h"

namespace rvvtune::test {
namespace {

// Two K tiles of the smallest size, and channels that fill no tile.
constexpr std::int64_t kRows = 9;
constexpr std::int64_t kChannels = 70;
constexpr std::int64_t kDepth = 288;

Operands last_rows(Operands operands, std::int64_t rows) {
  std::vector<std::byte>& x = operands.inputs.x;
  x.erase(x.begin(), x.end() - std::ssize(x) / operands.problem.m * rows);
  operands.problem.m = rows;
  return operands;
}

void expect_the_same_bits(const Target& target, const Format& format) {
  const Operands all(sized(format, kRows, kChannels, kDepth, true));
  const Operands one = last_rows(all, 1);
  const std::vector<std::byte> alone =
      run_kernel(target, one, named_config("default", target, one.problem, 1));
  const auto expect_it_of = [&](const Operands& operands, const Config& config) {
    const std::vector<std::byte> y = run_kernel(target, operands, config);
    EXPECT_TRUE(std::ranges::equal(std::span(y).last(alone.size()), alone))
        << describe(operands.problem) << ' ' << describe(config);
  };
  for (const Operands& operands : {last_rows(all, 4), all}) {
    expect_it_of(operands, named_config("default", target, operands.problem, 1));
  }
  for (const Config& config : tallest_kernels(target, format)) {
    expect_it_of(config.tile_rows == 1 ? one : all, config);
  }
}

TEST(Batch, EveryKernelGivesARowTheBitsThatItHasAlone) {
  std::vector<Format> formats = usual_formats(32);
  for (const Format& format : usual_formats(128)) {
    if (format.group_size != 0) {
      formats.push_back(format);
    }
  }
  formats.push_back({RVVGEMM_FP16, RVVGEMM_TYPE_FP16});
  for (const Target& target : runnable_targets()) {
    for (Format format : formats) {
      // Y has the type of X, and only FP32 shows every bit of a sum.
      format.x_type = format.dtype == RVVGEMM_FP16 ? format.x_type : RVVGEMM_TYPE_FP32;
      expect_the_same_bits(target, format);
    }
  }
}

}  // namespace
}  // namespace rvvtune::test
