// sweep, and results as people paste them.
#include "cli/process.h"

namespace rvvtune::test {
namespace {

class CliSweep : public Cli {
 protected:
  const std::string sweep = "sweep --m 9 --n 96 --k 256 --cache warm --repeat 10 --output s.json ";
};

TEST_F(CliSweep, HoldsAllElseAndSaysWhatCannotRun) {
  const Json report =
      json_of(sweep + "--config mb=4,threads=1 --vary kb=64,30,32 --vary block-n=16,32");
  Json held;
  std::string points;
  for (const Json& result : report["results"]) {
    Json config = result["config"];
    points += fmt::format("{}/{} ", config["kb"].get<int>(), config["block_n"].get<int>());
    config["kb"] = config["block_n"] = 0;
    EXPECT_EQ(config, held.is_null() ? held = config : held);
    EXPECT_EQ(result["verified"], true);
    EXPECT_EQ(result["samples_ns"].size(), 10U);
    EXPECT_LE(result["point"]["time_ratio"]["low"], result["point"]["time_ratio"]["high"]);
  }
  EXPECT_EQ(points, "64/16 64/32 32/16 32/32 ");
  EXPECT_EQ(held["mb"], 4);
  ASSERT_EQ(report["sweep"]["skipped"].size(), 2U);
  EXPECT_TRUE(has(report["sweep"]["skipped"][0]["reason"], "multiple of 8"));
  EXPECT_TRUE(has(text_of("s.svg"), "an empty cell cannot run"));
  EXPECT_EQ(run("export s.json --format svg").out, text_of("s.svg"));
  EXPECT_EQ(run("compare s.json s.json").status, 0);
  EXPECT_TRUE(has(run("export s.json --format markdown").out, "| kb | block_n | time |"));
}

TEST_F(CliSweep, AnInterruptedRerunKeepsTheCompletePlot) {
  json_of(sweep + "--vary kb=32,64");
  const std::string complete = text_of("s.json") + text_of("s.svg");
  const pid_t child = start(
      "sweep --m 9 --n 96 --k 256 --vary kb=8,16 --repeat 1000000 --budget 1h --output s.json");
  wait_for_lines("stderr", 1);
  kill(child, SIGINT);
  EXPECT_EQ(wait_for(child).status, 130);
  EXPECT_EQ(text_of("s.complete.json") + text_of("s.complete.svg"), complete);
}

TEST_F(CliSweep, SizesVaryAndAreComparedByTheirWork) {
  const Json report =
      json_of("sweep --n 64 --dtype q4_0 --repeat 1 --vary k=64,70,128 --vary m=1,5");
  const Json& results = report["results"];
  ASSERT_EQ(results.size(), 4U);
  EXPECT_EQ(Json({results[3]["m"], results[3]["k"], results[3]["phase"], results[2]["phase"]}),
            Json({5, 128, "prefill", "decode"}));
  EXPECT_DOUBLE_EQ(results[3]["point"]["time_ratio"]["median"],
                   results[0]["gflops"].get<double>() / results[3]["gflops"].get<double>());
  EXPECT_EQ(report["sweep"]["skipped"].size(), 2U);
  EXPECT_FALSE(text_of("results/local/sweep-k-m.svg").empty());
}

TEST_F(CliSweep, BadInputIsRefusedAndNothingIsLost) {
  folder.write("s.json", "earlier");
  for (const auto& [options, words] : std::map<std::string, std::string>{
           {"", "nothing to vary"},
           {"--vary kb", "a name and its values"},
           {"--vary bk=8", "thing to vary"},
           {"--vary kb=8 --vary kb=16", "twice"},
           {"--vary kb=1-900 --vary mb=1-9", "more than 1000 points"},
           {"--vary kb=3,5", "no point could run"}}) {
    const Ended ended = run(sweep + options);
    EXPECT_EQ(ended.status, 2) << options;
    EXPECT_TRUE(has(ended.err, words));
  }
  folder.write("s.svg", "<svg>my drawing</svg>");
  EXPECT_TRUE(has(run(sweep + "--vary kb=8").err, "would be replaced"));
  EXPECT_EQ(text_of("s.json"), "earlier");
}

TEST_F(CliSweep, TablesFitTheTerminalAndExplainThemselves) {
  const std::string bench = "bench --m 9 --n 96 --k 256 --cache warm --repeat 6 --threads 1";
  folder.write("tiny.json", R"({"model_type": "qwen2", "hidden_size": 32, "intermediate_size": 48,
      "vocab_size": 100, "num_hidden_layers": 1, "num_attention_heads": 2})");
  const std::string model = "model --model tiny.json --tokens 4,2 --output m.json";
  for (const std::string& line :
       {bench, model, sweep + "--vary kb=3,8", std::string("compare s.json s.json")}) {
    std::istringstream out(run("COLUMNS=60 " + line).out);
    std::size_t longest = 0;
    for (std::string text; std::getline(out, text);) {
      longest = std::max(longest, text.size());
    }
    EXPECT_TRUE(longest > 45 && longest <= 60) << line << ": " << longest;
  }
  const std::string table = run(bench).out;
  for (const char* const words : {"\n(8t): ", "\nmb: ", "\n6x4v_u8: "}) {
    EXPECT_TRUE(has(table, words));
  }
  EXPECT_FALSE(has(table, "\ntok/s"));
  EXPECT_TRUE(has(run("export m.json --format markdown").out, "| prefill | qkv |"));
  EXPECT_TRUE(has(run("export m.json --format svg").out, ">bf16 default<"));
}

TEST_F(Cli, NoSpeedUpIsGivenOverAKernelThatSglangLacks) {
  const std::string bench = "bench --m 1 --n 64 --k 64 --cache warm --repeat 1 --dtype ";
  EXPECT_TRUE(has(run(bench + "w8a8").out, "vs sglang"));
  EXPECT_FALSE(has(run(bench + "q4_0").out, "vs sglang"));
}

TEST_F(Cli, UnknownWordsAreQuotedAsTheyWereTyped) {
  EXPECT_TRUE(has(run("bench --dtpye q4_0").err, "not expected: --dtpye q4_0;"));
}

TEST_F(Cli, EachHelpOpensWithAnExampleAndGroupsItsOptions) {
  for (const std::string command : {"tune", "bench", "sweep", "verify", "info", "shapes", "model",
                                    "compare", "merge", "export", "calibrate", "check-model"}) {
    const std::string help = run(command + " --help").out;
    EXPECT_TRUE(help.starts_with("Example: rvvgemm-tune " + command + " ")) << help;
    const std::string ungrouped = help.substr(help.find("\nOptions:\n") + 1);
    EXPECT_EQ(std::ranges::count(ungrouped.substr(0, ungrouped.find("\n\n")), '\n'), 1)
        << ungrouped;  // --help
  }
}

}  // namespace
}  // namespace rvvtune::test
