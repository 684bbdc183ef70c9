// --simulate on the real riscv64 build.
#include "machine/subprocess.h"
#include "simulate/pipeline.h"
#include "support/riscv64.h"

namespace rvvtune::test {
namespace {

class Simulated : public WithRiscv64 {
 protected:
  [[nodiscard]] std::string qemu() const { return find_tools(board).emulator[0]; }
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
  EXPECT_LT(result["range_ns"][0], 0.9 * result["median_ns"].get<double>());
  EXPECT_GT(result["range_ns"][1], 1.1 * result["median_ns"].get<double>());
  EXPECT_TRUE(has(first.out, " range "));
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

TEST_F(Simulated, ADamagedCacheIsMadeAgainAndNoHomeIsMadeForOne) {
  const std::string line =
      "QEMU=" + qemu() + " bench --simulate k1 --m 2 --n 32 --k 32 --threads 1 --no-verify";
  const Json first = json_of("XDG_CACHE_HOME=cache " + line);
  ASSERT_EQ(shell("sed -i 's/ / 1/' cache/rvvgemm-tune/model/*").status, 0);
  EXPECT_EQ(json_of("XDG_CACHE_HOME=cache " + line), first);
  EXPECT_EQ(json_of("XDG_CACHE_HOME= HOME=nobody " + line), first);
  EXPECT_EQ(shell("ls -A").out, "cache\nstderr\nstdout\n");
}

TEST_F(Simulated, OnlyACrashOfTheEmulatorIsAVerdictOnAKernel) {
  const auto tune_where_verifying_does = [&](const std::string& action) {
    folder.write("qemu",
                 fmt::format("#!/bin/sh\ncase \"$*\" in *verify*) {};; esac\nexec {} \"$@\"\n",
                             action, qemu()));
    std::filesystem::permissions(folder / "qemu", std::filesystem::perms::owner_all);
    return run(
        "QEMU=./qemu tune --simulate k1 --m 1 --n 8 --k 8 --threads 1 --trials 2 --output r.json");
  };
  folder.write("r.json", "a good report");
  for (const char* const action :
       {"kill -KILL $$", "kill -TERM $$", "exit 137", "exit 1", "echo {; exit"}) {
    const Ended ended = tune_where_verifying_does(action);
    EXPECT_EQ(ended.status, 3) << action << ended.err;
    EXPECT_EQ(text_of("r.json"), "a good report");
    EXPECT_FALSE(has(shell("cat r.*journal*").out, "wrong"));
  }
  const Ended crashed = tune_where_verifying_does("kill -SEGV $$");
  EXPECT_EQ(crashed.status, 1);
  EXPECT_TRUE(has(crashed.out, "Segmentation fault"));
}

TEST_F(Simulated, ASpentBudgetOrASignalLeavesOutTheRangeAndAnyUnprovenGain) {
  const std::string tune =
      "tune --simulate k1 --model qwen --shape down --phase prefill --dtype q4_0 --json";
  const Ended hurried = run(tune + " --budget 1ms");
  EXPECT_TRUE(hurried.err.starts_with("note: the budget of 0.001 s may not be kept"))
      << hurried.err;
  const pid_t child = start(tune + " --trials 1000 --output s.json");
  wait_for_lines("s.json.journal", 3);
  kill(child, SIGTERM);
  const Ended stopped = wait_for(child);
  EXPECT_EQ(std::pair(hurried.status, stopped.status), std::pair(0, 130));
  for (const Ended& ended : {hurried, stopped}) {
    const Json result = ended.json()["results"].at(0);
    EXPECT_EQ(result["cut_short"], true);
    EXPECT_FALSE(result.contains("range_ns"));
    EXPECT_EQ(result["config_name"], "default");
    EXPECT_EQ(result["verified"], true);
  }
}

TEST_F(Simulated, InstructionsAndCyclesAreWithinThreePercentOfQemusWholeTrace) {
  for (const std::string problem : {"--dtype bf16 --m 15 --n 70 --k 301 --config prefetch=4",
                                    "--dtype w4a8 --act-order --m 1 --n 200 --k 1100",
                                    "--dtype w8a8 --m 5 --n 130 --k 600 --config sglang",
                                    "--dtype q4_k --m 5 --n 40 --k 512 --config rvv",
                                    "--dtype q4_0 --m 15 --n 70 --k 320 --config matrix"}) {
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
    const std::string traced = run_process(command).out;
    const Json result = json_of(bench + " --simulate k1")["results"][0];
    for (const auto& [ours, qemus] :
         {std::pair("compute_cycles", "cycles="), std::pair("instructions", "instructions=")}) {
      const double expected = std::stod(traced.substr(traced.find(qemus) + std::strlen(qemus)));
      EXPECT_NEAR(result[ours].get<double>(), expected, 0.03 * expected) << problem;
    }
  }
}

// Cores 0 to 3 have the unit, so `spread` gives it to two of four workers, and `compact` to all.
TEST_F(Simulated, TheMatrixUnitGainsByTheWorkersThatHaveIt) {
  const auto time_of = [this](const std::string& config) {
    return json_of(
               "bench --simulate k1 --no-verify --dtype w8a8 --m 64 --n 4096 --k 512 --config " +
               config)["results"][0]["median_ns"]
        .get<double>();
  };
  const double compact = time_of("matrix,threads=4");
  const double spread = time_of("matrix,threads=4,placement=spread");
  EXPECT_LT(1.2 * compact, spread);
  EXPECT_LT(1.5 * spread, time_of("rvv,threads=4"));
  EXPECT_LT(time_of("matrix,threads=8"), compact);
  EXPECT_EQ(time_of("default,threads=4"), compact);
}

// Its activations do not fit L2, and it has few panels to share among workers of two kinds.
// N is the same for both, since it decides how evenly the cores share the panels.
TEST_F(Simulated, ALongKKeepsNineTenthsOfTheRate) {
  for (const std::string dtype : {"bf16", "w8a8", "w4a8"}) {
    const Json results = mapped(std::array{1536, 8960}, [&](int k) {
      return json_of(
          fmt::format("bench --simulate k1 --no-verify --m 64 --n 2048 --k {} --dtype {}", k,
                      dtype))["results"][0];
    });
    EXPECT_GE(results[1]["gflops"].get<double>(), 0.9 * results[0]["gflops"].get<double>())
        << dtype;
  }
}

TEST_F(Simulated, TheMatrixUnitIsEmulatedAtItsVlenUnlessItIsTurnedOff) {
  const auto under_qemu = [this](const char* setting, int vlen, const char* words) {
    return parse_json(
        shell(fmt::format("{} '{}' -cpu rv64,v=true,vext_spec=v1.0,vlen={} '{}' {} --json", setting,
                          qemu(), vlen, (riscv64 / "rvvgemm-tune").string(), words))
            .out,
        words);
  };
  const char* const bench = "bench --dtype q4_0 --m 16 --n 8 --k 32 --repeat 1 --config matrix";
  const Json result = under_qemu("", 256, bench)["results"][0];
  EXPECT_EQ(result["config"]["method"], "matrix");
  EXPECT_EQ(result["verified"], true);
  EXPECT_EQ(under_qemu("RVVGEMM_IME=0", 256, bench)["results"][0]["config"]["method"], "slabs");
  EXPECT_EQ(under_qemu("", 256, "info")["ime"], true);
  EXPECT_EQ(under_qemu("", 128, "info")["ime"], false);
  EXPECT_TRUE(has(under_qemu("RVVGEMM_IME=0", 256, "info")["ime_note"], "RVVGEMM_IME=0"));
}

TEST_F(Simulated, AWorseTileTakesLongerAndFailsTheGate) {
  const std::string bench =
      "bench --simulate k1 --explain --dtype fp32 --m 64 --n 64 --k 256 --threads 1 --repeat 1 "
      "--no-verify";
  std::filesystem::create_symlink(riscv64 / "tests/rvvgemm-tune-worse", folder / "worse");
  const Json real = json_of(bench + " --output real.json")["results"][0];
  const Json worse =
      json_of("RVVGEMM_RISCV64=worse " + bench + " --output worse.json")["results"][0];
  EXPECT_GT(worse["median_ns"].get<double>(), 1.3 * real["median_ns"].get<double>());
  EXPECT_EQ(real["explain"]["tile"]["mix_a_k_step"]["vfmacc.vf"], 6);
  EXPECT_EQ(real["explain"]["tile"]["spills_a_k_step"], 0);
  EXPECT_EQ(worse["explain"]["tile"]["mix_a_k_step"]["vfmul.vf"], 6);
  EXPECT_EQ(run("compare real.json worse.json").status, 1);
  EXPECT_EQ(json_of("compare worse.json real.json")["cases"][0]["verdict"], "faster");
}

TEST_F(Simulated, OnlySeveralThreadsHaveAScatter) {
  const std::string bench = "bench --simulate k1 --no-verify --m 16 --n 2048 --k 512 --threads ";
  const Json scatter = json_of(bench + "8")["results"][0]["scatter"];
  EXPECT_LT(scatter[0], scatter[1]);
  EXPECT_LT(scatter[1].get<double>() / scatter[0].get<double>(), 1.1);
  EXPECT_FALSE(json_of(bench + "1")["results"][0].contains("scatter"));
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
        std::pair("RVVGEMM_RISCV64=old", "is no static riscv64 program")}) {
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
  EXPECT_LT(decode["range_ns"][0], decode["ns"]);
  EXPECT_GT(decode["range_ns"][1], decode["ns"]);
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
  EXPECT_GT(pipeline.run(std::vector<Words>{{kAddi}}).at(0).cycles, 0);
  EXPECT_TRUE(refuses([&] { pipeline.run(std::vector<Words>{{kAddi, kCboZero}}); }, "cbo.zero"));
}

TEST_F(Simulated, ExplainAccountsForTheCyclesAndTheWeights) {
  const Json result = json_of(
      "bench --simulate k1 --explain --no-verify --m 1 --n 1024 --k 1024 --dtype w8a8")["results"]
                                                                                       [0];
  double cycles = 0;
  for (const Json& part : result["explain"]["cycles_by_cause"]) {
    cycles += part.get<double>();
  }
  EXPECT_NEAR(cycles / 1.6, result["median_ns"].get<double>(), 5);
  const Json& l2 = result["explain"]["traffic"]["l2"];
  EXPECT_NEAR(64 * (l2["misses"].get<double>() + l2["prefetched"].get<double>()), 1.05 * (1 << 20),
              0.05 * (1 << 20));
}

TEST_F(Simulated, OnlyFp32HasTheNarrowRange) {
  const Json results =
      json_of("bench --simulate k1 --no-verify --m 8 --n 64 --k 256 --dtype fp32,bf16")["results"];
  const auto width = [](const Json& result) {
    return result["range_ns"][1].get<double>() / result["range_ns"][0].get<double>();
  };
  EXPECT_GT(width(results[1]), 1.1 * width(results[0]));
}

TEST_F(Simulated, ABoardOfOneCoreAndVlen128IsModelledTunedAndVerified) {
  std::filesystem::copy(kFixtures / "one-core-board.json", folder / "board.json");
  const Json report = json_of(
      "--simulate board.json --m 1,9 --n 2048 --k 512 --dtype fp16 --trials 4 --output r.json");
  EXPECT_EQ(report["machine"]["vlen"], 128);
  EXPECT_TRUE(has(text_of("r.h"), "{\"test core\", 128, 1}"));
  for (const Json& result : report["results"]) {
    EXPECT_EQ(result["verified"], true);
    EXPECT_EQ(result["config"]["threads"], 1);
    EXPECT_EQ(result["kernel"].get<std::string>().find("rvv_fp16_staged"), 0U);  // it has no Zvfh
    EXPECT_LT(result["gbs"], 1.2 * 2 * 0.8 * 1.02);
  }

  // Another file under the same name is another machine, and no output may replace a profile.
  const std::string bench = "bench --simulate board.json --m 1 --n 64 --k 64 --no-verify --output ";
  ASSERT_EQ(run(bench + "before.json").status, 0);
  Json profile = parse_json(text_of("board.json"), "");
  profile["model"]["cycles_per_ns"]["value"] = 2;
  folder.write("board.json", profile.dump());
  ASSERT_EQ(run(bench + "after.json").status, 0);
  EXPECT_TRUE(has(run("compare before.json after.json").err, "the machines differ"));
  EXPECT_TRUE(has(run(bench + "board.json").err, "is the board's profile"));
}

TEST_F(Simulated, TheWinnersOfModelAreExportedAndComparedLikeThoseOfTune) {
  const std::string model = "model --simulate k1 --tokens 8,2 --dtype bf16 --model " +
                            (kFixtures / "checkpoints/llama").string();
  ASSERT_EQ(run(model + " --trials 3 --output m.json").status, 0);
  EXPECT_TRUE(has(run("export m.json --format tuning").out, "\nentry bf16 "));
  ASSERT_EQ(run("bench --simulate k1 --config m.json --output b.json").status, 0);
  EXPECT_EQ(run("compare m.json b.json").status, 0);
  ASSERT_EQ(run(model + " --trials 0 --output m.json").status, 0);
  EXPECT_TRUE(has(run("compare m.json b.json").err, "it tuned nothing"));
}

TEST_F(Simulated, PrefetchingWinsOnlyOnceItsGainIsMeasured) {
  const auto kept_default = [this](const Json& share) {
    Json profile = board_json(board_named("k1"));
    profile["model"]["software_prefetch_share"] = share;
    folder.write("board.json", profile.dump());
    folder.write("space.json", R"({"block_n": [32], "kb": [4096], "unroll": [8], "lmul": [4],
                                   "method": ["direct"], "prefetch": [0, 16]})");
    return json_of(
        "--simulate board.json --space space.json --m 4 --n 256 --k 2048 --dtype fp32 "
        "--threads 1 --output r.json")["results"][0]["kept_default"];
  };
  EXPECT_EQ(kept_default({{"value", 1}, {"source", "measured"}}), false);
  EXPECT_EQ(kept_default({{"value", 1}, {"assumption", "guessed"}, {"range", {0, 1}}}), true);
}

TEST_F(Simulated, ACalibrationIsAProfileHereAndUnderQemu) {
  const Ended emulated = shell(
      fmt::format("'{}' -cpu rv64,v=true,vext_spec=v1.0,vlen=128 '{}' calibrate --budget 0.1s "
                  "--output qemu.json",
                  qemu(), (riscv64 / "rvvgemm-tune").string()));
  ASSERT_EQ(emulated.status, 0) << emulated.err;
  EXPECT_TRUE(has(emulated.err, "describe no board"));
  EXPECT_EQ(parse_json(text_of("qemu.json"), "")["vlen"], 128);

  const Json model = json_of("calibrate --budget 0.5s --output host.json")["model"];
  EXPECT_TRUE(has(model["dram_latency_cycles"]["source"], "measured"));
  EXPECT_TRUE(has(model["refill_cycles"]["assumption"], "cannot measure"));
  for (const std::string file : {"qemu.json", "host.json"}) {
    const Json report = json_of("bench --m 4 --n 64 --k 64 --simulate " + file);
    EXPECT_TRUE(has(report["machine"]["board_profile"], file));
    EXPECT_EQ(report["results"][0]["verified"], true);
  }
}

// There is no board, so a modelled report with other times stands in for a measured one.
TEST_F(Simulated, CheckModelGivesTheErrorOfEachResult) {
  Json report =
      json_of("bench --simulate k1 --m 1,8 --n 64 --k 64 --no-verify --output model.json");
  report["timing"] = "measured";
  Json& results = report["results"];
  results[0]["samples_ns"] = {results[0]["median_ns"].get<double>() * 1.05};
  results[1]["samples_ns"] = {results[1]["median_ns"].get<double>() * 5};
  results[1]["baselines"]["sglang"]["kernel"] = "rvv_of_another_version";
  folder.write("board.json", report.dump());

  const Json errors = json_of("check-model board.json")["results"];
  ASSERT_EQ(errors.size(), 4U);
  EXPECT_NEAR(errors[0]["error"].get<double>(), 1 / 1.05 - 1, 1e-6);
  EXPECT_EQ(errors[0]["in_range"], true);
  EXPECT_EQ(errors[1]["error"], 0);
  EXPECT_NEAR(errors[2]["error"].get<double>(), -0.8, 1e-6);
  EXPECT_TRUE(errors[3]["error"].is_null());
  EXPECT_TRUE(has(run("check-model board.json").out, "-80.0%  outside the range"));

  for (const auto& [words, error] : std::map<std::string, std::string>{
           {"model.json", "has modelled times"},
           {kFixtures / "released/1/measured.json", "has no RVV"},
           {"board.json --simulate " + (kFixtures / "one-core-board.json").string(), "VLEN 128"}}) {
    const Ended ended = run("check-model " + words);
    EXPECT_EQ(ended.status, 2);
    EXPECT_TRUE(has(ended.err, error));
  }
}

TEST_F(Simulated, CompareSaysWhyReportsOfTwoModelsDoNotCompare) {
  std::filesystem::copy(kFixtures / "released/1/report.json", folder / "old.json");
  ASSERT_EQ(run("bench --simulate k1 --config old.json --no-verify --output new.json").status, 0);
  const Ended ended = run("compare old.json new.json");
  EXPECT_EQ(ended.status, 2);
  EXPECT_TRUE(has(ended.err, "old.json is from version 1 of the model"));
  EXPECT_TRUE(has(ended.err, "bench --simulate k1 --config old.json"));
}

}  // namespace
}  // namespace rvvtune::test
