#include "report/destination.h"
#include "result/result.h"
#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

TEST(ReportReader, KeepsUnknownFieldsAndNamesFaults) {
  Json json = report_of({result_at(64)});
  json["results"][0]["from_the_future"] = 1;
  EXPECT_EQ(whole_json(parse_report(json, "r")), json);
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

TEST(Destination, IsReplacedWholeThroughALink) {
  TempFolder folder;
  const std::string real = folder.write("real", "old");
  std::filesystem::create_symlink("real", folder / "link");
  std::ifstream reader(real);
  Destination(folder / "link").write("new");
  EXPECT_EQ(read_file(real, 10), "new");
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(reader), {}), "old");
  EXPECT_TRUE(std::filesystem::is_symlink(folder / "link"));
  EXPECT_TRUE(refuses([&] { Destination{folder / "no/such.json"}; }, "No such file"));
  EXPECT_TRUE(refuses([&] { Destination{folder.path()}; }, "Is a directory"));
  EXPECT_TRUE(refuses<std::runtime_error>([] { Destination("/dev/full").write("x"); }, "No space"));
}

TEST(MachineKey, ACoreThatGotANameMatchesItsOldReportsAndNoOtherCore) {
  const MachineKey old{"unknown", 128, 64, "", 0, ""};
  const MachineKey named{"T-Head C920v2", 128, 64, "", 0, "unknown"};
  EXPECT_TRUE(old == named && named == old);
  EXPECT_FALSE(named == (MachineKey{"SiFive P550", 128, 64, "", 0, "unknown"}));
  EXPECT_FALSE(named == (MachineKey{"unknown", 128, 8, "", 0, ""}));
}

// Without the text that they were read from, they are written from their typed fields alone.
TEST(ResultJson, ReleasedResultsLoseNothingOnTheirWayThroughTheType) {
  for (const char* name :
       {"1/report.json", "1/measured.json", "2/report.json", "2/sweep.json", "3/deploy.json"}) {
    for (Result result : load_report(kFixtures / "released" / name).results) {
      const Json read = std::exchange(result.as_read, Json());
      EXPECT_EQ(nlohmann::json::diff(nlohmann::json(read), nlohmann::json(json_of(result))).dump(),
                "[]");
    }
  }
}

}  // namespace
}  // namespace rvvtune::test
