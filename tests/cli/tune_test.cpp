#include "cli/process.h"

namespace rvvtune::test {
namespace {

const std::string kSmall = "--m 1,8 --n 96 --k 128 --cache warm ";

TEST_F(Cli, TuneIsTheDefaultAndOverwritesNoEarlierReport) {
  const Ended first = run(kSmall + "--trials 5");
  ASSERT_EQ(first.status, 0) << first.err;
  EXPECT_TRUE(has(first.out, "vs sglang"));
  const std::string report = text_of("results/local/n96-k128-bf16.json");
  EXPECT_TRUE(has(text_of("results/local/n96-k128-bf16.h"), "RVVGEMM_BF16, 0, 96, 128"));

  const Json second = json_of("tune " + kSmall + "--trials 5 --threads 1");
  EXPECT_EQ(text_of("results/local/n96-k128-bf16.json"), report);
  EXPECT_EQ(parse_json(text_of("results/local/n96-k128-bf16-2.json"), ""), second);
  EXPECT_EQ(second["timing"], "measured");
  EXPECT_EQ(second["results"][0]["config"]["block_n"], second["results"][1]["config"]["block_n"]);
  for (const Json& result : second["results"]) {
    EXPECT_EQ(result["verified"], true);
    EXPECT_EQ(result["baselines"]["sglang"]["config"]["threads"], 1);
    EXPECT_FALSE(result["roof"].is_null());
    for (const auto& counter : result["counters"].items()) {
      EXPECT_EQ(counter.value().is_null(), result["counters_unavailable"].contains(counter.key()));
    }
  }
}

TEST_F(Cli, BadInputExitsTwoNamesItsCauseAndWritesNothing) {
  folder.write("empty.json", "");
  folder.write("mine.h", "int precious;");
  for (const auto& [line, words] : std::vector<std::pair<std::string, std::string>>{
           {"--model qwn", "did you mean qwen?"},
           {"--model qwen --shape mlp", "choose from qkv, o, gate_up, down, lm_head, gemv, all"},
           {"--dtype int8", "(did you mean w8a8?); choose from fp32, bf16, fp16, w8a8, w4a8"},
           {"--dtype q4", "did you mean w4a8?"},
           {"shapes --model org/New-1B", "hf download org/New-1B config.json --local-dir New-1B"},
           {"shapes --model qwen --dtype bf16,w8a8", "model --dtype bf16,w8a8"},
           {"bench --threads 1-8", "tune --threads 1-8"},
           {"--threads 8-1", "rising range"},
           {"--m 0 --n 8 --k 8", "--m: \"0\""},
           {"--m 1 --n 99999999999 --k 8", "--n: "},
           {"bench --m 1 --n 9000000 --k 9000000", "GB of memory"},
           {"--m 200000000 --n 200000000 --k 200000000 --dtype fp32", "GB of memory"},
           {"verify --m 1 --n 9000000 --k 9000000", "GB of memory"},
           {"--model qwen --n 8 --k 8", "either --model"},
           {"--dtype w4a8 --group-size 48", "32, 64, 128"},
           {"--act-order", "for --dtype w4a8"},
           {"--activations uint8", "only w8a8"},
           {"--budget 0", "--budget"},
           {"--threads 0", "threads cannot be 0"},
           {"--tokens 5", "PROMPT,GENERATED"},
           {"--output no/such/r.json", "no/such/r.json: cannot write"},
           {"--header /", "cannot write"},
           {"--output mine.json", "is no tuning header"},
           {"--output a --header a", "both the header and the report"},
           {"--space empty.json", "empty.json: it is empty"},
           {"bench --config kb=7", "multiple of 8"},
           {"bench --config fastest", "choose from default, sglang"},
           {"bench --config empty.json", "empty.json"},
           {"bench --peer openblas", "FP32 only"},
           {"bench --frobnicate", "--frobnicate"},
           {"bnch", "did you mean bench?"}}) {
    const Ended ended = run(line);
    EXPECT_EQ(ended.status, 2) << line;
    EXPECT_TRUE(has(ended.err, words)) << line;
    EXPECT_EQ(ended.out, "") << line;
  }
  EXPECT_FALSE(std::filesystem::exists(folder / "results"));
  EXPECT_EQ(text_of("mine.h"), "int precious;");
}

TEST_F(Cli, CtrlCWritesTheBestSoFar) {
  const pid_t child = start(kSmall + "--budget 1h --prefetch 0,1,2,3,4,5,6,7,8,9 --output r.json");
  wait_for_lines("r.json.journal", 10);
  kill(child, SIGINT);
  EXPECT_EQ(wait_for(child).status, 130);
  const Json report = parse_json(text_of("r.json"), "r.json");
  EXPECT_EQ(report["interrupted"], true);
  EXPECT_EQ(report["results"][1]["verified"], true);
  EXPECT_TRUE(has(text_of("r.h"), "rvvgemm_tuned"));
}

TEST_F(Cli, AfterSigkillResumeKeepsEveryFinishedTrial) {
  const std::string line = "--m 16 --n 256 --k 256 --cache warm --output r.json --trials ";
  const pid_t child = start(line + "100000");
  wait_for_lines("r.json.journal", 6);
  kill(child, SIGKILL);
  EXPECT_EQ(wait_for(child).status, 128 + SIGKILL);
  const auto finished = std::ranges::count(text_of("r.json.journal"), '\n') - 1;

  const Ended other = run(line + "9 --resume --dtype fp16");
  EXPECT_EQ(other.status, 2);
  EXPECT_TRUE(has(other.err, "dtype was \"bf16\" and is now \"fp16\""));
  const Json report = json_of(line + std::to_string(finished + 3) + " --resume --budget 20s");
  EXPECT_EQ(report["resumed_trials"], finished);
  EXPECT_EQ(report["results"][0]["trials"].size(), static_cast<std::size_t>(finished + 3));
}

TEST_F(Cli, ACrashIsRecordedAndTheSearchGoesOn) {
  const pid_t child = start("--m 64 --n 256 --k 128 --cache warm --budget 1h --output r.json");
  wait_for_lines("r.json.journal", 3);
  kill(child, SIGILL);
  wait_for_lines("r.json.journal", std::ranges::count(text_of("r.json.journal"), '\n') + 6);
  kill(child, SIGINT);
  const Ended ended = wait_for(child);
  ASSERT_EQ(ended.status, 130) << ended.err;
  EXPECT_TRUE(has(ended.out, "was thrown out: it ended the process with a signal"));
  EXPECT_TRUE(has(text_of("r.json"), "\"status\":\"crashed\""));
}

// The shape is small enough that a busy machine still has time for the trial, after which the
// finals begin, and large enough that they last for seconds.
TEST_F(Cli, ACrashInTheFinalsLosesNoReport) {
  const pid_t child =
      start("--m 128 --n 256 --k 256 --cache warm --trials 1 --budget 6s --output r.json");
  wait_for_lines("r.json.journal", 2);
  kill(child, SIGSEGV);
  const Ended ended = wait_for(child);
  ASSERT_EQ(ended.status, 0) << ended.err;
  EXPECT_TRUE(has(ended.out, "was thrown out"));
  EXPECT_EQ(parse_json(text_of("r.json"), "r.json")["results"][0]["verified"], true);
}

TEST_F(Cli, TheShortestRunsSayWhatWasTriedAndCanBeJudged) {
  EXPECT_TRUE(has(run(kSmall + "--budget 0.001ms --output none.json").out, "no trial ran"));
  Json stopped = parse_json(text_of("none.json"), "none.json");
  stopped["interrupted"] = true;
  folder.write("stopped.json", stopped.dump());
  EXPECT_TRUE(has(run("export stopped.json --format markdown").out, "stays: the run was interr"));
  EXPECT_TRUE(has(run(kSmall + "--trials 1").out, "only baselines were tried"));
  json_of("bench --m 1-12 --n 16 --k 16 --cache warm --budget 1ms --threads 1 --output many.json");
  for (const char* name : {"none.json", "many.json"}) {
    EXPECT_EQ(json_of(fmt::format("compare {0} {0}", name))["judged"], true);
  }
}

TEST_F(Cli, OmpThreadLimitBoundsTheThreadsThatAreReported) {
  const Json report =
      json_of("OMP_THREAD_LIMIT=1 bench --m 64 --n 256 --k 256 --cache warm --repeat 1");
  EXPECT_EQ(report["results"][0]["config"]["threads"], 1);
  EXPECT_EQ(report["results"][0]["baselines"]["sglang"]["config"]["threads"], 1);
  EXPECT_EQ(report["machine"]["usable_threads"], 1);
}

}  // namespace
}  // namespace rvvtune::test
