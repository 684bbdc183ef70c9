// Traced calls of our own library.
#include "simulate/library_call.h"

#include "support/riscv64.h"

namespace rvvtune::test {
namespace {

class SimulatedCall : public WithRiscv64 {
 protected:
  CallCost cost_of(const Problem& problem, const char* settings, Extent extent = kThorough) {
    if (!core_) {
      core_.emplace(find_tools(board), model_cache_folder());
    }
    const Machine machine = machine_of(board);
    const Config config = parse_config(settings, machine.target, problem, std::nullopt);
    const Executable probe(core_->tools().probe_program);
    return LibraryCall(probe, *core_, machine, problem, config)
        .multiply(constants_of(board), extent)
        .cost;
  }

 private:
  std::optional<CoreModel> core_;
};

TEST_F(SimulatedCall, TheWalksParametersMatter) {
  const Problem prefill{.m = 64, .n = 512, .k = 1024};
  const double usual = cost_of(prefill, "default").total();
  EXPECT_EQ(cost_of(prefill, "default").total(), usual);
  EXPECT_GT(cost_of(prefill, "kb=1024").total(), 1.1 * usual);
  EXPECT_GT(cost_of(prefill, "threads=4").total(), 1.4 * usual);
  EXPECT_LT(cost_of({.m = 1, .n = 256, .k = 256, .cold = false}, "threads=1").total(),
            0.8 * cost_of({.m = 1, .n = 256, .k = 256}, "threads=1").total());
}

TEST_F(SimulatedCall, OneStreamOfWeightsForEachCoreFillsTheBus) {
  const Problem decode{.m = 1, .n = 8960, .k = 1536, .dtype = RVVGEMM_W8A8};
  const double cycles = cost_of(decode, "default").total();
  EXPECT_NEAR(decode.weight_bytes() / cycles / (0.71 * 5.15), 0.93, 0.07);
  EXPECT_LT(cost_of(decode, "threads=4,placement=spread").total(),
            cost_of(decode, "threads=4").total());
}

TEST_F(SimulatedCall, APartIsWithinThreePercentOfAWholeTrace) {
  const Problem w4a8{64, 17920, 1536, RVVGEMM_W4A8, RVVGEMM_TYPE_BF16, 128};
  for (const auto& [problem, settings] :
       std::vector<std::pair<Problem, const char*>>{{{64, 8960, 1536}, "default"},
                                                    {{200, 6000, 1024}, "threads=6"},
                                                    {{64, 1536, 8960}, "default"},
                                                    {{64, 1536, 8960}, "threads=1"},
                                                    {{1, 30000, 1536}, "default"},
                                                    {{400, 2048, 1024}, "threads=2"},
                                                    {{16, 6000, 1536}, "sglang"},
                                                    {w4a8, "threads=5,placement=spread"}}) {
    const double whole = cost_of(problem, settings, kWhole).total();
    EXPECT_NEAR(cost_of(problem, settings).total(), whole, 0.03 * whole)
        << describe(problem) << ' ' << settings;
  }
}

}  // namespace
}  // namespace rvvtune::test
