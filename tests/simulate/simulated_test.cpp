// --simulate on the real riscv64 build.
#include "cli/process.h"
#include "simulate/pipeline.h"
#include "simulate/subprocess.h"
#include "simulate/tools.h"

namespace rvvtune::test {
namespace {

class Simulated : public Cli {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(riscv64 / "rvvgemm-tune")) {
      GTEST_SKIP() << "there is no riscv64 build beside this one";
    }
    setenv("RVVGEMM_RISCV64", (riscv64 / "rvvgemm-tune").c_str(),
           1);  // for qemu(), since this program lies elsewhere
  }

  static std::string qemu() { return find_tools(board_named("k1")).emulator[0]; }

  const std::filesystem::path riscv64 =
      std::filesystem::path(RVVGEMM_PROGRAM).parent_path() / "../riscv64";
};

TEST_F(Simulated, ASearchGivesTheSameBytesWithAnEmptyCacheAFullOneAndATornOne) {
  const std::string line = "XDG_CACHE_HOME=cache QEMU=" + qemu() +
                           " --simulate k1 --m 1,9 --n 300 --k 200 --trials 5 --output r.json";
  const Ended first = run(line);
  ASSERT_EQ(first.status, 0) << first.err;
  EXPECT_TRUE(has(first.out, "Modelled, not measured"));
  const std::string report = text_of("r.json");
  EXPECT_TRUE(has(text_of("r.h"), "RVVGEMM_TUNED_TIMING \"modelled\""));
  EXPECT_TRUE(has(text_of("r.h"), "{\"SpacemiT X60\", 256, 8}"));
  const Json result = parse_json(report, "")["results"][0];
  EXPECT_EQ(result["verified"], true);
  EXPECT_TRUE(result["counters"]["cycles"].is_null());
  EXPECT_NEAR(result["median_ns"].get<double>(),
              result["compute_ns"].get<double>() + result["memory_ns"].get<double>() +
                  result["threads_ns"].get<double>(),
              2);

  for (const auto& cache :
       std::filesystem::directory_iterator(folder / "cache/rvvgemm-tune/model")) {
    std::filesystem::resize_file(cache, cache.file_size() - 9);
  }
  ASSERT_EQ(run(line).status, 0);
  EXPECT_EQ(text_of("r.json"), report);
}

TEST_F(Simulated, ComputeCyclesAreWithinFivePercentOfAWholeTrace) {
  for (const std::string problem : {"--dtype bf16 --m 15 --n 70 --k 301 --config prefetch=4",
                                    "--dtype w4a8 --act-order --m 1 --n 200 --k 1100",
                                    "--dtype w8a8 --m 5 --n 130 --k 600 --config sglang"}) {
    const std::string bench = "bench --threads 1 --repeat 1 --no-verify " + problem;
    const std::filesystem::path source = RVVGEMM_SOURCE;
    std::vector<std::string> command{"env",
                                     "QEMU=" + qemu(),
                                     source / "scripts/x60-cycles",
                                     "--function",
                                     "rvvgemm_linear",
                                     "--",
                                     riscv64 / "rvvgemm-tune"};
    std::istringstream words(bench);
    command.insert(command.end(), std::istream_iterator<std::string>(words), {});
    const std::string traced = output_of(command);
    const double expected = std::stod(traced.substr(traced.find("cycles=") + 7));
    EXPECT_NEAR(json_of(bench + " --simulate k1")["results"][0]["compute_cycles"].get<double>(),
                expected, 0.05 * expected)
        << problem;
  }
}

TEST_F(Simulated, AWorseTileTakesLongerAndFailsTheGate) {
  const std::string bench =
      "bench --simulate k1 --explain --dtype fp32 --m 64 --n 64 --k 256 --threads 1 --repeat 1 "
      "--no-verify";
  std::filesystem::create_symlink(riscv64 / "tests/rvvgemm-tune-worse", folder / "worse");
  const Json real = json_of(bench + " --output real.json")["results"][0];
  const Json worse =
      json_of("RVVGEMM_RISCV64=worse " + bench + " --output worse.json")["results"][0];
  EXPECT_GT(worse["median_ns"].get<double>(), 1.5 * real["median_ns"].get<double>());
  EXPECT_EQ(real["explain"]["tile"]["mix_a_k_step"]["vfmacc.vf"], 6);
  EXPECT_EQ(real["explain"]["tile"]["spills_a_k_step"], 0);
  EXPECT_EQ(worse["explain"]["tile"]["mix_a_k_step"]["vfmul.vf"], 6);
  EXPECT_EQ(run("compare real.json worse.json").status, 1);
  EXPECT_EQ(json_of("compare worse.json real.json")["cases"][0]["verdict"], "faster");
}

TEST_F(Simulated, ShardsMergeIntoWhatOneRunGives) {
  const std::string tune = "--simulate k1 --m 1 --n 64 --k 64 --dtype fp32,bf16,w8a8 --trials 2 ";
  json_of(tune + "--shard 1/2 --output 1.json");
  json_of(tune + "--shard 2/2 --output 2.json");
  EXPECT_EQ(json_of("merge 1.json 2.json --output all.json")["results"],
            json_of(tune + "--output one.json")["results"]);
  EXPECT_EQ(text_of("all.h"), text_of("one.h"));
}

TEST_F(Simulated, AMissingOrOldToolIsNamedWithTheWayToGetIt) {
  folder.write("old", "#!/bin/sh\necho 'some version 7.2.1'\n");
  folder.write("old-probe", "");
  std::filesystem::permissions(folder / "old", std::filesystem::perms::owner_all);
  for (const auto& [setting, words] :
       {std::pair("QEMU=./old", "qemu-riscv64 8.2 or later, and ./old is 7.2.1"),
        std::pair("LLVM_MCA=./none", "install llvm-22"),
        std::pair("RVVGEMM_RISCV64=none", "there is no none; run scripts/run"),
        std::pair("RVVGEMM_RISCV64=old", "could not run the simulator's probes")}) {
    const Ended ended = run(std::string(setting) + " bench --simulate k1 --m 1 --n 8 --k 8");
    EXPECT_EQ(ended.status, 2) << setting;
    EXPECT_TRUE(has(ended.err, words));
  }
  EXPECT_TRUE(has(run("bench --simulate k2").err, "choose from k1"));
  EXPECT_TRUE(has(run("bench --explain").err, "add --simulate k1"));
}

TEST_F(Simulated, AModelsPassIsTunedAndBoundByTheBus) {
  const Json passes = json_of(
      "model --simulate k1 --model smollm2-135m --dtype w8a8 --tokens 0,1 --trials 4")["passes"];
  ASSERT_EQ(passes.size(), 3U);
  EXPECT_EQ(passes[2]["config"], "tuned");
  const Json& decode = passes[2]["decode"];
  EXPECT_LT(decode["tokens_per_s"], decode["bandwidth_bound_tokens_per_s"]);
  EXPECT_TRUE(decode["operators"][0]["fallback"].is_null());
  EXPECT_TRUE(decode["operators"][0]["kernel"].get<std::string>().starts_with("rvv_w8a8"));
}

TEST_F(Simulated, AWeightLargerThanThisMachinesMemoryIsModelled) {
  const Ended ended =
      shell("ulimit -v 4000000; $T bench --simulate k1 --m 1 --n 128256 --k 16384 --dtype fp32");
  EXPECT_EQ(ended.status, 0) << ended.err;
}

TEST_F(Simulated, AnInstructionThatLlvmCannotScheduleIsAnError) {
  const Tools tools = find_tools(board_named("k1"));
  Pipeline pipeline(tools);
  constexpr std::uint32_t kAddi = 0x0505;
  constexpr std::uint32_t kCboZero = 0x0045200f;
  EXPECT_GT(pipeline.run(std::vector<Trace>{{kAddi}}).at(0).cycles, 0);
  EXPECT_TRUE(refuses([&] { pipeline.run(std::vector<Trace>{{kAddi, kCboZero}}); }, "cbo.zero"));
}

}  // namespace
}  // namespace rvvtune::test
