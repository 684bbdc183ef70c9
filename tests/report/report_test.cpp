#include <regex>

#include "export/tuning_header.h"
#include "report/output_file.h"
#include "report/result_json.h"
#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

TEST(ReportReader, KeepsUnknownFieldsAndNamesFaults) {
  Json json = report_of({result_at(64)});
  json["results"][0]["from_the_future"] = 1;
  EXPECT_EQ(whole_json(parse_report(json, "r")), json);
  EXPECT_EQ(parse_report(json, "r").results[0].chosen.median_ns, 100);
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

std::string ranges_for(const std::vector<std::int64_t>& rows) {
  std::vector<Json> results;
  std::ranges::transform(rows, std::back_inserter(results),
                         [](std::int64_t m) { return result_at(m); });
  const std::string header = tuning_header(parse_report(report_of(results), "r"));
  const std::regex range(R"(PANELS\}, (\w+), (\w+),\s+\{(.))");
  std::string ranges;
  for (auto match = std::sregex_iterator(header.begin(), header.end(), range);
       match != std::sregex_iterator(); ++match) {
    ranges += match->format((*match)[3] == "0" ? "($1-$2) " : "$1-$2 ");
  }
  return ranges;
}

// In brackets: the library's own schedule.
TEST(TuningHeader, CoversEveryM) {
  EXPECT_EQ(ranges_for({1, 4, 16, 64, 256}), "1-1 2-8 9-32 33-128 129-INT64_MAX ");
  EXPECT_EQ(ranges_for({64, 1}), "1-1 (2-8) 9-INT64_MAX ");
  EXPECT_EQ(ranges_for({1}), "1-1 (2-INT64_MAX) ");
  EXPECT_EQ(ranges_for({4}), "(1-1) 2-INT64_MAX ");
}

TEST(TuningHeader, NamesStayText) {
  Json json = report_of({result_at(1)});
  json["model"] = json["results"][0]["layer"] = json["machine"]["core"] = "a*/\n#error \"b\"?\?/\\";
  const std::string header = tuning_header(parse_report(json, "r"));
  EXPECT_FALSE(has(header, "\n#error"));
  EXPECT_TRUE(has(header, " * Model:   a_/_#error \"b\"__/_\n"));
  EXPECT_TRUE(has(header, R"({"a*/\012#error \042b\042\077\077/\134", 256, 8})"));
}

TEST(TuningHeader, TakesOnlyVerifiedResultsOfOneLayout) {
  Json json = report_of({result_at(1), result_at(64)});
  json["results"][1]["config"]["block_n"] = 64;
  EXPECT_TRUE(refuses([&] { tuning_header(parse_report(json, "r")); }, "two layouts"));
  json["results"][0]["verified"] = json["results"][1]["verified"] = false;
  EXPECT_TRUE(refuses([&] { tuning_header(parse_report(json, "r")); }, "no result is verified"));
}

TEST(ResultJson, DerivesRatesAndTheBindingRoof) {
  const Problem problem{.m = 1, .n = 100, .k = 100};
  Outcome outcome{{"l", "decode", problem, 1},
                  {},
                  "",
                  {Config{.threads = 2}, "k", {8000}, 100, {}},
                  {},
                  {},
                  {}};
  outcome.chosen.counters = {
      {"cycles", 5000, ""}, {"instructions", 2500, ""}, {"l1d_misses", std::nullopt, "denied"}};
  const Roofs roofs{{{RVVGEMM_BF16, {{2, 20.0}}}}, {{2, 5.0}}};
  const Json json = result_json(outcome, roofs);
  EXPECT_EQ(json["counters"]["ipc"], 0.5);
  EXPECT_EQ(json["counters"]["mac_per_cycle"], 2);
  EXPECT_TRUE(json["counters"]["l1d_miss_rate"].is_null());
  EXPECT_EQ(json["counters_unavailable"]["l1d_misses"], "denied");
  EXPECT_EQ(json["roof"]["bound_by"], "memory");
  EXPECT_EQ(json["roof"]["share"], 0.5);
  outcome.job.problem.m = 16;
  EXPECT_EQ(result_json(outcome, roofs)["roof"]["bound_by"], "compute");
}

TEST(OutputFile, IsReplacedWholeThroughALink) {
  TempFolder folder;
  const std::string real = folder.write("real", "old");
  std::filesystem::create_symlink("real", folder / "link");
  std::ifstream reader(real);
  write_file(folder / "link", "new");
  EXPECT_EQ(read_file(real, 10), "new");
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(reader), {}), "old");
  EXPECT_TRUE(std::filesystem::is_symlink(folder / "link"));
  EXPECT_TRUE(refuses([&] { require_writable(folder / "no/such.json"); }, "No such file"));
  EXPECT_TRUE(refuses([&] { require_writable(folder.path()); }, "Is a directory"));
  EXPECT_TRUE(refuses([] { write_file("/dev/full", "x"); }, "No space"));
}

}  // namespace
}  // namespace rvvtune::test
