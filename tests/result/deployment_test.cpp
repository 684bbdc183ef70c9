#include "result/deployment.h"

#include <gtest/gtest.h>

#include <random>

#include "report/summary.h"
#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

// The stock engine takes a second for each phase.
Deployment deployment_with(double prefill_s, double decode_s, std::size_t rounds = 6) {
  Deployment found{"LD_PRELOAD", {512, 128}, {{8}, {4}}, {{8, "ff"}, {4, "33"}}, 0.05};
  found.stock.runs.assign(rounds, {1e9, 1e9, 2e8});
  found.ours.runs.assign(rounds, {prefill_s * 1e9, decode_s * 1e9, 1e8});
  found.judge();
  return found;
}

TEST(Deployment, OursIsUsedOnlyIfItIsRightAndReliablyFasterAndKeepsDecode) {
  EXPECT_TRUE(deployment_with(0.5, 1.02).faster);
  Deployment wrong = deployment_with(0.5, 1);
  wrong.logit_distance = 0.9;
  Deployment lucky = deployment_with(0.5, 1);
  lucky.ours.runs.back().prefill_ns = 1.1e9;
  for (auto [found, reason] :
       {std::pair(deployment_with(0.5, 1.04), "slower in decode"),
        std::pair(deployment_with(1.2, 1), "stock engine is faster"),
        std::pair(deployment_with(0.5, 1, 5), "too few rounds"), std::pair(wrong, "other logits"),
        std::pair(lucky, "not reliably faster")}) {
    found.judge();
    EXPECT_FALSE(found.faster);
    EXPECT_TRUE(has(found.verdict, reason)) << found.verdict;
  }
}

TEST(Deployment, AGainThatTheStockEngineGetsFromOurThreadsIsNotOurs) {
  Deployment found = deployment_with(1, 0.5);
  found.stock_runner_up = found.ours;
  found.stock_runner_up->runs.assign(6, {2e9, 0.5e9, 2e8});
  found.judge();
  EXPECT_FALSE(found.faster);
  EXPECT_EQ(found.speed_up(&EngineRun::request_ns).median, 1);
  EXPECT_EQ(found.stock.prefill, Threading{8});
  EXPECT_EQ(found.stock.decode, found.ours.decode);
}

TEST(Deployment, TheIntervalOfTwoEqualEnginesHoldsOneNineteenTimesInTwenty) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::lognormal_distribution<double> noise(0, 0.2);
  int held = 0;
  for (std::size_t race = 0; race < 2000; ++race) {
    Deployment found = deployment_with(1, 1, 6 + race % 35);
    for (EngineSide* const side : {&found.stock, &found.ours}) {
      for (EngineRun& run : side->runs) {
        run.decode_ns *= noise(random);
      }
    }
    const Interval ratio = found.speed_up(&EngineRun::request_ns);
    held += ratio.low <= 1 && 1 <= ratio.high ? 1 : 0;
  }
  EXPECT_GE(held, 1900);
  EXPECT_LE(held, 1980);
}

TEST(Deployment, AReportGivesItsTableAndRefusesRunsThatDoNotPair) {
  Json json = report_of({});
  json["deployment"] = rvvtune::json_of(deployment_with(0.5, 1));
  const std::string table = summary_of(parse_report(json, "r")).markdown();
  for (const char* const row :
       {"| 512.0 | 1024.0 | 2.00 | 2.00 to 2.00 |", "| 320.0 | 426.7 | 1.33 |", "| 0.50 |",
        "| 8 / 4 | 8 pinned to 0xff / 4 pinned to 0x33 |", "run uses the back end"}) {
    EXPECT_TRUE(has(table, row)) << row << '\n' << table;
  }
  json["deployment"]["stock"]["runs"].erase(0);
  EXPECT_THROW(parse_report(json, "r"), InputError);
}

}  // namespace
}  // namespace rvvtune::test
