#include "cli/process.h"
#include "machine/roofs.h"

namespace rvvtune::test {
namespace {

const std::string kBench = "bench --m 5 --n 40 --k 200 --cache warm ";

TEST_F(Cli, BenchRunsTheConfigAskedForBesideBothBaselines) {
  const Json result = json_of(
      kBench +
      "--dtype w4a8 --group-size 64 --act-order --config kb=64,unroll=2 --repeat 7 --threads 3")
      ["results"][0];
  EXPECT_EQ(std::tuple(result["config"]["kb"], result["config"]["unroll"], result["group_size"],
                       result["act_order"]),
            std::tuple(Json(64), Json(2), Json(64), Json(true)));
  EXPECT_EQ(result["samples_ns"].size(), 7U);
  EXPECT_EQ(result["baselines"]["default"]["config"]["threads"], 3);
  EXPECT_EQ(result["verified"], true);
  EXPECT_GT(result["pack_ns"], 0);
  EXPECT_GT(result["verification"]["quantization_loss"], 0);
}

TEST_F(Cli, TheProfilersFormRunsNothingElse) {
  const Json report = json_of(kBench + "--threads 1 --repeat 1 --no-verify");
  EXPECT_TRUE(report["roofs"].is_null());
  EXPECT_TRUE(report["results"][0]["baselines"].empty());
  EXPECT_EQ(report["results"][0]["verified"], false);
}

TEST_F(Cli, AReportGivesItsProblemsAndConfigs) {
  Json report = json_of(kBench + "--config kb=40 --repeat 1 --output base.json");
  const Json again = json_of("bench --config base.json --repeat 1");
  EXPECT_EQ(again["results"][0]["config"], report["results"][0]["config"]);
  EXPECT_EQ(again["results"][0]["cache"], "warm");
  EXPECT_EQ(run("verify --config base.json").status, 0);

  report["machine"]["cores"] = 999;
  folder.write("other.json", report.dump());
  EXPECT_TRUE(has(run("bench --config other.json --repeat 1").out, "is from another machine"));
  report["results"][0]["config"]["method"] = "retired";
  folder.write("gone.json", report.dump());
  const Ended gone = run("bench --config gone.json");
  EXPECT_EQ(gone.status, 2);
  EXPECT_TRUE(has(gone.err, "no longer exists"));
  EXPECT_TRUE(has(run("--m 5 --n 40 --k 200 --cache warm --trials 2 --start-from gone.json").out,
                  "no longer exists"));

  report["results"][0]["config_name"] = "default";
  folder.write("named.json", report.dump());
  const Json named = json_of("bench --config named.json --repeat 1")["results"][0];
  EXPECT_EQ(named["config"], named["baselines"]["default"]["config"]);
}

TEST_F(Cli, StartFromTriesAReportsWinnerFirst) {
  const Json base =
      json_of(kBench + "--config kb=40,prefetch=3 --threads 1 --repeat 1 --output base.json");
  const Json tuned = json_of("--m 5 --n 40 --k 200 --cache warm --trials 3 --start-from base.json");
  EXPECT_EQ(tuned["results"][0]["trials"][0]["config"], base["results"][0]["config"]);
}

TEST_F(Cli, OpenBlasIsTimedAndVerifiedInTheSameRun) {
  const Json results = json_of(
      "bench --m 1,6 --n 40 --k 50 --bias --cache warm --dtype fp32 --repeat 3 --peer openblas")
      ["results"];
  EXPECT_EQ(results[0]["peer"]["kernel"], "sgemm");
  EXPECT_EQ(results[1]["peer"]["kernel"], "sgemv");
  for (const Json& result : results) {
    EXPECT_EQ(result["peer"]["verified"], true);
    EXPECT_EQ(result["peer"]["samples_ns"].size(), 3U);
  }
}

TEST_F(Cli, GgmlAsAPeerNamesWhatItLacks) {
  std::filesystem::create_directories(folder / "ggml/src/ggml-cpu");
  folder.write("ggml/src/ggml-cpu/traits.h", "");
  for (const auto& [options, cause] :
       {std::pair("--dtype w8a8", "ggml has no w8a8"),
        std::pair("--activations bf16", "give --activations fp32"),
        std::pair("", "$LLAMA_SOURCE is not set"),
        std::pair("--llama nowhere", "apt-get source ggml"),
        std::pair("--llama ggml", "llama-bench is neither on the PATH")}) {
    for (const std::string command : {"bench", "sweep --vary kb=32,64", "tune", "model"}) {
      const Ended ended =
          run("PATH=/nonexistent LLAMA_SOURCE= " + command + " --peer ggml " + options);
      EXPECT_EQ(ended.status, 2);
      EXPECT_TRUE(has(ended.err, cause)) << command << ended.err;
    }
  }
}

TEST_F(Cli, TuningLmHeadHoldsLittleMoreThanItsColdCopies) {
#if defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "ASan holds memory of its own";
#endif
  const Ended ended = run("--model qwen2.5-0.5b --shape lm_head --budget 2s");
  ASSERT_EQ(ended.status, 0) << ended.err;
  const double weight = 151936.0 * 896 * 2;
  const double copies =
      std::ceil(static_cast<double>(cold_bytes(this_machine().topology)) / weight);
  EXPECT_LT(ended.peak_bytes, copies * weight + 200e6);
}

TEST_F(Cli, VerifyInfoAndShapesPrintTheirFixedFields) {
  EXPECT_GT(json_of("verify")["results"].size(), 400U);
  const Json info = json_of("info");
  EXPECT_TRUE(info["rvv"].is_string() && info["zvfh"].is_boolean() &&
              info["counters"].contains("cycles"));
  folder.write("cpu.txt", "processor : 0\nisa : rv64imafdcvu\n");
  EXPECT_EQ(json_of("info --cpuinfo cpu.txt")["rvv"], "0.7.1");
  EXPECT_EQ(
      json_of("shapes --model llama --dtype w8a8")["layers"][0].dump(),
      R"({"layer":"qkv","n":3072,"k":2048,"bias":false,"calls_per_token":16,"tied":false,"bytes":6303744,"dtype":"w8a8"})");
  EXPECT_TRUE(has(run("--list-models").out, "smollm2-135m"));
}

TEST_F(Cli, APeerThatIsWrongGetsNoRatio) {
  const Ended ended = run("LD_LIBRARY_PATH=" RVVGEMM_NAN_PEER " " + kBench +
                          "--dtype fp32 --repeat 2 --peer openblas --output r.json");
  EXPECT_EQ(ended.status, 0);
  EXPECT_TRUE(has(ended.out, "  FAILED  "));
  EXPECT_TRUE(has(ended.out, "the peer FAILED verification"));
}

TEST_F(Cli, ABaselineOnMoreThreadsThanThePeerIsStillTimed) {
  Json report = json_of(kBench + "--dtype fp32 --config kb=40 --threads 3 --repeat 1");
  report["results"][0]["config"]["threads"] = 2;
  folder.write("r.json", report.dump());
  const Json result = json_of("bench --config r.json --repeat 4 --peer openblas")["results"][0];
  EXPECT_EQ(result["peer"]["threads"], 2);
  EXPECT_EQ(result["baselines"]["sglang"]["config"]["threads"], 3);
  EXPECT_EQ(result["baselines"]["sglang"]["samples_ns"].size(), 4U);
}

TEST_F(Cli, WorkersThatSleepBetweenCallsGetAWarning) {
  if (this_machine().target.threads < 2) {
    GTEST_SKIP() << "there is one core";
  }
  const std::string line = kBench + "--threads 2 --repeat 1";
  EXPECT_TRUE(has(run("OMP_WAIT_POLICY=passive " + line).out, "workers sleep"));
  EXPECT_FALSE(has(run("OMP_WAIT_POLICY=active " + line).out, "workers sleep"));
}

TEST_F(Cli, ModelAndBenchRunTheSchedulesOfTheHeader) {
  folder.write("config.json", R"({"model_type": "qwen2", "hidden_size": 64, "intermediate_size": 48,
      "vocab_size": 100, "num_hidden_layers": 1, "num_attention_heads": 2})");
  const std::string qkv = " --model config.json --shape qkv --cache warm ";
  json_of(qkv + "--m 16 --kb 24 --trials 1 --output r.json");
  for (const auto& [tuned, untuned] : {std::pair(3, 2), std::pair(32, 33)}) {
    const Json pass =
        json_of(fmt::format("model --model config.json --tokens {},1 --batch {} --config r.json",
                            tuned, untuned))["passes"][2];
    EXPECT_EQ(pass["prefill"]["operators"][0]["config"]["kb"], 24) << tuned;
    EXPECT_NE(pass["decode"]["operators"][0]["config"]["kb"], 24) << untuned;
    EXPECT_EQ(pass["decode"]["operators"][0]["m"], untuned);
    for (const int m : {tuned, untuned}) {
      const Json result =
          json_of(fmt::format("bench{}--m {} --config r.json --repeat 1", qkv, m))["results"][0];
      EXPECT_EQ(result["config"]["kb"] == 24, m == tuned) << m;
    }
  }
  EXPECT_TRUE(has(text_of("r.h"), "PANELS}, 3, 32,"));
}

TEST_F(Cli, TimesAndSizesTakeUnits) {
  const std::string tune = "--m 1 --n 8 --k 8 --threads 1 --trials 1 --output r.json --budget ";
  for (const auto& [text, seconds] : {std::pair("500ms", 0.5), {"1.5m", 90}, {"7", 7}}) {
    EXPECT_EQ(json_of(tune + text)["search"]["budget_seconds"], seconds);
  }
  for (const std::string bad : {"0s", "-1s", "soon", "s", "nan", "inf", "3d", "2M", "721h"}) {
    const Ended ended = run("bench --budget=" + bad);
    EXPECT_EQ(ended.status, 2);
    EXPECT_TRUE(has(ended.err, "--budget: \"" + bad + "\" is not a time"));
  }
  folder.write("config.json", R"({"model_type": "llama", "hidden_size": 32, "intermediate_size": 48,
      "vocab_size": 100, "num_hidden_layers": 1, "num_attention_heads": 2})");
  const std::string model = "model --model config.json --tokens 0,1 --threads 1 --memory=";
  for (const auto& [text, bytes] :
       {std::pair("1.5GiB", 0x1.8p30), {"100m", 0x64p20}, {"1K", 1024}}) {
    EXPECT_EQ(json_of(model + text)["passes"][0]["memory"]["limit_bytes"], bytes);
  }
  for (const std::string bad : {"4", "G", "0G", "-1G", "4X", "1e400G"}) {
    const Ended ended = run(model + bad);
    EXPECT_EQ(ended.status, 2);
    EXPECT_TRUE(has(ended.err, "--memory: \"" + bad + "\" is not a size"));
  }
}

}  // namespace
}  // namespace rvvtune::test
