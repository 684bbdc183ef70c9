// compare, merge and export, on reports that the program itself made.
#include "cli/process.h"

namespace rvvtune::test {
namespace {

const std::string kTwoWeights = "--m 1,8 --n 64 --k 96 --dtype fp32,w8a8 --cache warm --trials 3 ";

TEST_F(Cli, CompareGatesAReplayOfTheBaseline) {
  Json base =
      json_of("bench --m 8 --n 64 --k 96 --cache warm --threads 1 --repeat 20 --output base.json");
  Json again = json_of("bench --config base.json --repeat 20");
  EXPECT_EQ(again["results"][0]["threads"], 1);
  EXPECT_EQ(again["results"][0]["calls"], base["results"][0]["calls"]);
  EXPECT_GT(again["results"][0]["yardstick"]["core_rate"], 0);

  // The verdicts must not depend on what else this machine is doing, so the yardsticks go.
  base["results"][0].erase("yardstick");
  again["results"][0].erase("yardstick");
  folder.write("base.json", base.dump());
  folder.write("new.json", again.dump());
  EXPECT_EQ(json_of("compare base.json new.json --threshold 1000%")["cases"].size(), 1U);

  for (Json& sample : base["results"][0]["samples_ns"]) {
    sample = 100 * sample.get<double>();
  }
  folder.write("slow.json", base.dump());
  const Ended slower = run("compare base.json slow.json --format markdown");
  EXPECT_EQ(slower.status, 1);
  EXPECT_TRUE(has(slower.out, "| +9900.0% |"));
  EXPECT_EQ(run("compare slow.json base.json").status, 0);
  EXPECT_EQ(run("compare base.json new.json --threshold five").status, 2);
}

TEST_F(Cli, ReadersNameAFileThatIsNoReport) {
  folder.write("empty", "");
  folder.write("cut", "{\n\"schema_version\": 1,\n\"results\": [");
  folder.write("foreign", R"({"benchmarks": []})");
  folder.write("newer", R"({"schema_version": 2})");
  for (const auto& [file, fault] :
       {std::pair("empty", "empty: it is empty"), std::pair("cut", "line 3, column 13"),
        std::pair("foreign", "foreign: not a report"), std::pair("newer", "upgrade"),
        std::pair("absent", "absent: cannot read it")}) {
    for (const char* command : {"compare {0} {0}", "merge {0}", "export {0} --format csv"}) {
      const Ended ended = run(fmt::format(fmt::runtime(command), file));
      EXPECT_EQ(ended.status, 2);
      EXPECT_TRUE(has(ended.err, fault));
    }
  }
}

TEST_F(Cli, ShardsMergeIntoTheWholeRun) {
  for (const char* shard : {"1", "2", "3"}) {
    json_of(fmt::format("{0} --shard {1}/3 --output {1}.json", kTwoWeights, shard));
  }
  const Ended partial = run("merge 1.json 3.json --output all.json");
  EXPECT_EQ(partial.status, 2);
  EXPECT_TRUE(has(partial.err, "shard 2/3"));
  EXPECT_EQ(text_of("all.json"), "");

  const Json all = json_of("merge 3.json 2.json 1.json --output all.json");
  ASSERT_EQ(all["results"].size(), 4U);
  EXPECT_EQ(Json({all["results"][1]["dtype"], all["results"][2]["dtype"]}), Json({"fp32", "w8a8"}));
  EXPECT_TRUE(has(text_of("all.h"), "RVVGEMM_W8A8"));
  EXPECT_EQ(run("export all.json --format header").out, text_of("all.h"));

  const std::string before = text_of("all.json");
  EXPECT_EQ(run("export all.json --format csv --output ./all.json").status, 2);
  EXPECT_EQ(run("merge all.json --header all.json").status, 2);
  EXPECT_EQ(text_of("all.json"), before);
}

TEST_F(Cli, SglangsSpaceHasOnlyItsKernel) {
  const Json report =
      json_of("--m 8 --n 64 --k 96 --cache warm --space sglang --threads 1 --trials 50");
  const Json& result = report["results"][0];
  EXPECT_EQ(result["candidates"], 7);
  Json config = result["config"];
  config["kb"] = result["baselines"]["sglang"]["config"]["kb"];
  EXPECT_EQ(config, result["baselines"]["sglang"]["config"]);
  EXPECT_TRUE(has(run("--space sglang --unroll 2").err, "leave out"));
}

TEST_F(Cli, CompareCannotJudgeOneSampleAndSaysHowToGetMore) {
  json_of("bench --m 8 --n 64 --k 96 --cache warm --repeat 1 --output r.json");
  const Ended ended = run("compare r.json r.json --json");
  EXPECT_EQ(ended.status, 2);
  EXPECT_EQ(ended.json()["passed"], false);
  EXPECT_TRUE(has(ended.err, "bench --config r.json does without --repeat"));
}

TEST_F(Cli, ExportNamesWhatItLeavesOut) {
  Json report = json_of("--m 1,8 --n 64 --k 96 --cache warm --trials 1");
  report["results"][0]["verified"] = false;
  folder.write("r.json", report.dump());
  for (const std::string format : {"header", "gbench"}) {
    const Ended ended = run("export r.json --format " + format);
    EXPECT_EQ(ended.status, 0);
    EXPECT_TRUE(has(ended.err, "M=8 bf16 warm is left out: it failed verification"));
  }
}

}  // namespace
}  // namespace rvvtune::test
