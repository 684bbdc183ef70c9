#include "report/merge.h"
#include "result/result.h"
#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

TEST(ReportReader, KeepsUnknownFieldsAndNamesFaults) {
  Json json = report_of({result_at(64)});
  for (const std::string place : {"", "/machine", "/build", "/results/0"}) {
    json[Json::json_pointer(place + "/from_the_future")] = {{"a", {1, "b"}}};
  }
  json["machine"].update({{"governor", "performance"}, {"temperature_celsius", -5.5}});
  json["results"][0]["samples_ns"][2] = 0.25;
  EXPECT_EQ(losses(json, written(parse_report(json, "r"))), "");
  EXPECT_EQ(parse_report(json, "r").results[0].chosen.median_ns(), 100);
  const auto with = [&](const char* pointer, const Json& value) {
    Json changed = json;
    changed[Json::json_pointer(pointer)] = value;
    return [changed] { parse_report(changed, "r"); };
  };
  EXPECT_TRUE(refuses(with("/schema_version", 2), "newer than this program"));
  EXPECT_TRUE(refuses(with("/results/0/samples_ns/1", "x"), "r: results[0].samples_ns[1]"));
  EXPECT_TRUE(refuses(with("/results/0/samples_ns", Json::array()), "no samples"));
  EXPECT_TRUE(refuses(with("", Json::array()), "not a report"));
}

TEST(ResultJson, DerivesRatesAndTheBindingRoof) {
  const Problem problem{.m = 1, .n = 100, .k = 100};
  Result result({"l", "decode", problem, 1});
  result.chosen = {
      Config{.threads = 2},
      "k",
      {8000},
      100,
      {{"cycles", 5000, ""}, {"instructions", 2500, ""}, {"l1d_misses", std::nullopt, "denied"}}};
  const Roofs roofs{{{"bf16", {{2, 20.0}}}}, {{2, 5.0}}};
  result.complete(std::nullopt, roofs);
  const Json json = json_of(result);
  EXPECT_EQ(json["counters"]["ipc"], 0.5);
  EXPECT_EQ(json["counters"]["mac_per_cycle"], 2);
  EXPECT_TRUE(json["counters"]["l1d_miss_rate"].is_null());
  EXPECT_EQ(json["counters_unavailable"]["l1d_misses"], "denied");
  EXPECT_EQ(json["roof"]["bound_by"], "memory");
  EXPECT_EQ(json["roof"]["share"], 0.5);
  EXPECT_EQ(json_of(roof_of(roofs, problem.with_m(16), 2, 8000))["bound_by"], "compute");
}

TEST(MachineKey, ACoreThatGotANameMatchesItsOldReportsAndNoOtherCore) {
  const MachineKey old{"unknown", 128, 64, "", 0};
  const MachineKey named{"T-Head C920v2", 128, 64, "", 0};
  EXPECT_TRUE(old == named && named == old);
  EXPECT_FALSE(named == (MachineKey{"SiFive P550", 128, 64, "", 0}));
  EXPECT_FALSE(named == (MachineKey{"unknown", 128, 8, "", 0}));
}

TEST(ReleasedReports, LoseNothingWhenTheyAreReadAndWritten) {
  for (const char* name : {"1/report.json", "1/measured.json", "2/report.json", "2/sweep.json",
                           "2/model.json", "3/deploy.json"}) {
    const Json stored = read_json(kFixtures / "released" / name, kMostReportBytes);
    const Report report = parse_report(stored, name);
    EXPECT_EQ(losses(stored, written(report)), "") << name;
    EXPECT_TRUE(report.unknown.empty() && report.machine.unknown.empty()) << name;
    for (const Result& result : report.results) {
      EXPECT_EQ(result.unknown, UnknownFields()) << name;
    }
  }
}

TEST(ReleasedReports, LoseNothingWhenTheyAreMerged) {
  for (const char* name : {"1/report.json", "1/measured.json", "2/report.json", "3/deploy.json"}) {
    const Json stored = read_json(kFixtures / "released" / name, kMostReportBytes);
    Json merged = written(merge_reports({parse_report(stored, name)}));
    merged.update(Json(merged["merged_from"][0]));
    EXPECT_EQ(losses(stored, merged), "") << name;
  }
}

}  // namespace
}  // namespace rvvtune::test
