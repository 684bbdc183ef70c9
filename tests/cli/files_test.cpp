// No command destroys an input or a finished result.
#include "cli/process.h"

namespace rvvtune::test {
namespace {

const std::string kTiny = " --m 4 --n 64 --k 64 --cache warm ";
const std::string kTinyModel =
    R"({"model_type": "qwen2", "hidden_size": 32, "intermediate_size": 48, "vocab_size": 100,
        "num_hidden_layers": 2, "num_attention_heads": 2})";

TEST_F(Cli, AnOutputThatIsAnInputOrAnotherOutputIsRefused) {
  json_of(kTiny + "--trials 1 --output r.json");
  folder.write("m/config.json", kTinyModel);
  folder.write("s.json", R"({"kb": [64]})");
  std::filesystem::create_symlink("m/config.json", folder / "link");
  std::filesystem::create_hard_link(folder / "s.json", folder / "hard");
  const auto inputs = [&] {
    return text_of("r.json") + text_of("m/config.json") + text_of("s.json");
  };
  const std::string before = inputs();
  for (const char* line :
       {"bench --model m --output m/config.json", "--model m/config.json --output link",
        "--space s.json --output ./s.json", "--space hard --output s.json",
        "verify --model m --output link", "verify --config r.json --output r.json",
        "model --model m --trace m/config.json", "model --model m --config r.json --output r.json",
        "model --model m --output t.json --trace m/../t.json",
        "--output t.json --header t.json.journal", "--output - --header /dev/stdout",
        "--header - --json"}) {
    const Ended ended = run(line);
    EXPECT_EQ(ended.status, 2) << line;
    EXPECT_TRUE(has(ended.err, "; name ")) << line;
  }
  EXPECT_EQ(shell("$T export r.json --format csv >> r.json").status, 2);
  EXPECT_EQ(inputs(), before);
  EXPECT_FALSE(std::filesystem::exists(folder / "t.json"));
  EXPECT_EQ(json_of("bench --config r.json --repeat 2 --output r.json")["command"], "bench");
}

TEST_F(Cli, AReadOnlyFileIsNotReplaced) {
  json_of(kTiny + "--trials 1 --output r.json");
  std::filesystem::permissions(folder.write("r.h", "mine"), std::filesystem::perms::owner_read);
  const Ended ended = run("export r.json --format header --output r.h");
  EXPECT_EQ(ended.status, 2);
  EXPECT_TRUE(has(ended.err, "read-only"));
  EXPECT_EQ(text_of("r.h"), "mine");
}

TEST_F(Cli, OnlyJsonIsTakenForAnExtension) {
  json_of(kTiny + "--trials 1 --output qwen2.5-bf16");
  EXPECT_TRUE(has(text_of("qwen2.5-bf16.h"), "rvvgemm_tuned"));
  EXPECT_EQ(text_of("qwen2.h"), "");
  EXPECT_EQ(run("export qwen2.5-bf16 --format table").out, text_of("qwen2.5-bf16.tuning"));
  EXPECT_EQ(run("export qwen2.5-bf16 --format tuning").out, text_of("qwen2.5-bf16.tuning"));
  EXPECT_TRUE(has(text_of("qwen2.5-bf16.tuning"), "\nentry "));
  folder.write("notes.tuning", "mine");
  EXPECT_TRUE(has(run("merge qwen2.5-bf16 --output notes.json").err, "is no tuning file"));
  EXPECT_EQ(text_of("notes.tuning"), "mine");
}

TEST_F(Cli, AnInterruptedRerunKeepsTheCompleteFiles) {
  json_of(kTiny + "--trials 1 --output r.json");
  const std::string complete = text_of("r.json") + text_of("r.h") + text_of("r.tuning");
  for (int rerun = 0; rerun < 2; ++rerun) {
    std::filesystem::remove(folder / "r.json.journal");
    const pid_t child = start(kTiny + "--budget 1h --prefetch 0-40 --output r.json");
    wait_for_lines("r.json.journal", 4);
    kill(child, SIGINT);
    const Ended ended = wait_for(child);
    EXPECT_EQ(ended.status, 130);
    EXPECT_TRUE(has(ended.err, "Ctrl-C again quits at once"));
    EXPECT_EQ(text_of("r.complete.json") + text_of("r.complete.h") + text_of("r.complete.tuning"),
              complete);
    EXPECT_EQ(text_of("r.complete-2.json") + text_of("r.complete-2.h"), "");
  }
  EXPECT_TRUE(has(text_of("r.h"), "Partial"));
  EXPECT_TRUE(has(run("export r.json --format csv").err, "interrupted run"));
  EXPECT_TRUE(has(run("bench --config r.json --repeat 1").out, "interrupted run"));
}

TEST_F(Cli, StdoutAsAnOutputGetsOnlyTheFileAndLosesNothing) {
  for (const char* name : {"-", "/dev/stdout", "/dev/fd/1"}) {
    for (const std::string& command :
         {"bench" + kTiny + "--repeat 1 --json", kTiny + "--trials 1"}) {
      const Ended ended = run(command + " --output " + name);
      EXPECT_EQ(ended.json()["results"].size(), 1U) << command << name;
      EXPECT_TRUE(has(ended.err, "vs sglang"));
    }
  }
  EXPECT_EQ(text_of("-") + text_of("-.h") + text_of("-.journal"), "");
  folder.write("log", "earlier\n");
  EXPECT_EQ(shell("$T" + kTiny + "--trials 1 --output /dev/stdout >> log").status, 0);
  EXPECT_TRUE(text_of("log").starts_with("earlier\n{"));
}

TEST_F(Cli, AFifoNeedsAReader) {
  ASSERT_EQ(shell("mkfifo f a.h b.json.journal").status, 0);
  for (const auto& [output, words] :
       {std::pair("f", "nothing reads"), std::pair("a.json", "no tuning header"),
        std::pair("b.json", "is no file")}) {
    const Ended ended = run(kTiny + "--trials 1 --output " + output);
    EXPECT_EQ(ended.status, 2);
    EXPECT_TRUE(has(ended.err, words));
  }
  EXPECT_EQ(shell("cat f & $T bench" + kTiny + "--repeat 1 --output f >&2; wait").json()["command"],
            "bench");
}

TEST_F(Cli, ClosedStreamsCorruptNoFile) {
  EXPECT_EQ(shell("$T" + kTiny + "--trials 1 --output r.json <&- >&- 2>&-").status, 0);
  EXPECT_EQ(json_of(kTiny + "--trials 1 --output r.json --resume")["resumed_trials"], 1);
  const Ended lost = shell("$T bench" + kTiny + ">&-");
  EXPECT_EQ(lost.status, 2);
  EXPECT_TRUE(has(lost.err, "stdout is closed"));
}

TEST_F(Cli, AFullDiskIsTheToolsFailureAndReplacesNoFile) {
  const std::string tune = "$T tune --m 1 --n 8 --k 8 --threads 1 --trials 1 --output r.json";
  ASSERT_EQ(shell(tune).status, 0);
  const std::string before = text_of("r.json") + text_of("r.h") + text_of("r.tuning");
  const Ended ended = shell("ulimit -f 4; " + tune + " --seed 2");
  EXPECT_EQ(ended.status, 3) << ended.err;
  EXPECT_EQ(text_of("r.json") + text_of("r.h") + text_of("r.tuning"), before);
  EXPECT_EQ(shell("$T export r.json --format markdown >/dev/full").status, 3);
  EXPECT_EQ(shell("ls -A | grep tmp").out, "");
}

TEST_F(Cli, NoRunTakesMoreMemoryThanItAskedFor) {
  for (const std::string line : {"tune --m 512 --n 65536 --k 8 --dtype fp32 --trials 1 --budget 1s",
                                 "bench --m 1 --n 16384 --k 2048 --dtype fp32 --repeat 1"}) {
    const Ended refused = shell("ulimit -v 150000; $T " + line + " --threads 1");
    const std::size_t at = refused.err.find("needs ");
    if (at == std::string::npos) {
      GTEST_SKIP() << "this build does not start in so small an address space";
    }
    const Ended ended = run(line + " --threads 1");
    EXPECT_EQ(ended.status, 0) << ended.err;
    EXPECT_LT(ended.peak_bytes, 1e9 * std::stod(refused.err.substr(at + 6))) << line;
  }
}

TEST_F(Cli, TheToolsOwnFailureIsNotARegression) {
#if defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "ASan needs descriptors and address space of its own";
#endif
  EXPECT_EQ(shell("exec 3<&- 4<&-; ulimit -n 5; $T bench --simulate k1").status, 3);
  EXPECT_EQ(shell("ulimit -v 4000000; OMP_STACKSIZE=8G $T bench" + kTiny + "--threads 2").status,
            3);
}

}  // namespace
}  // namespace rvvtune::test
