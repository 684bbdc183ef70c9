// --cores, on a stand-in for a K3 and for the file of its Linux (support/fake_chip.cpp).
#include "cli/process.h"

namespace rvvtune::test {
namespace {

class CliCores : public Cli {
 protected:
  void SetUp() override { folder.write("entry", ""); }

  // The program is $T in `line`.
  Ended on_k3(const std::string& line, const std::string& entry = "entry") {
    return shell(fmt::format(
        "export LD_PRELOAD={} ASAN_OPTIONS=verify_asan_link_order=0 FAKE_CHIP=k3 FAKE_ENTRY={} "
        "OMP_THREAD_LIMIT=2; {}",
        RVVGEMM_FAKE_CHIP, entry, line));
  }

  static void expect_refusal(const Ended& ended, const char* cause) {
    EXPECT_EQ(ended.status, 2) << cause;
    EXPECT_NE(ended.err.find(cause), std::string::npos) << ended.err;
  }
};

TEST_F(CliCores, InfoShowsBothClassesAndWhichOneTheProcessIsOn) {
  const Json general = on_k3("$T info --json").json();
  EXPECT_EQ(general["classes"], Json::parse(R"([
      {"class": "general", "core": "X100", "cpus": [0, 1, 2, 3, 4, 5, 6, 7], "vlen": 256, "unit": "ime"},
      {"class": "ai", "core": "A100", "cpus": [8, 9, 10, 11, 12, 13, 14, 15], "vlen": 1024, "unit": "ime2"}])"));
  EXPECT_EQ(general["core_class"], "general");
  EXPECT_EQ(on_k3("$T info --cores general --json").json()["core_class"], "general");
  EXPECT_EQ(text_of("entry"), "");

  const Json ai = on_k3("$T info --cores ai --json").json();
  EXPECT_EQ(ai["core_class"], "ai");
  EXPECT_EQ(ai["clusters"][0][0], 8);
  EXPECT_EQ(text_of("entry"), "0");  // once, though the program started twice
}

TEST_F(CliCores, ReportsAndTuningsNameTheClass) {
  const Ended ended = on_k3(
      "$T tune --cores AI --m 1 --n 64 --k 64 --cache warm --trials 2 --output t.json --json");
  EXPECT_EQ(ended.json()["machine"]["core_class"], "ai");
  for (const char* const file : {"t.tuning", "t.h"}) {
    EXPECT_NE(text_of(file).find(" ai cores"), std::string::npos) << file;
  }
  EXPECT_NE(run("export t.json --format markdown").out.find("on its ai cores"), std::string::npos);
}

TEST_F(CliCores, WhatKeepsAProcessFromAClassIsNamed) {
  expect_refusal(on_k3("$T info --cores ai", "missing"), "/proc/set_ai_thread: No such file");
  expect_refusal(on_k3("$T info --cores ai", "/dev/full"), "refused the write");
  expect_refusal(on_k3("FAKE_STAYS=1 $T info --cores ai"), "still not on those cores");
  expect_refusal(on_k3("sh -c 'echo 0 >/proc/set_ai_thread && exec $T info --cores general'"),
                 "no way back");
  expect_refusal(on_k3("$T bench --cores ai --simulate k1"), "no model");
  expect_refusal(on_k3("FAKE_CHIP=k1 $T info --cores ai"), "has no such cores");
  expect_refusal(run("info --cores big"), "general");
  EXPECT_FALSE(json_of("info --cores general").contains("core_class"));
}

}  // namespace
}  // namespace rvvtune::test
