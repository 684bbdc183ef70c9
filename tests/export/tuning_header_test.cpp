#include "export/formats.h"

#include <regex>

#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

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
  EXPECT_EQ(ranges_for({4}), "(1-1) 2-8 (9-INT64_MAX) ");
  EXPECT_EQ(ranges_for({2, 512}), "(1-1) 2-4 (5-64) 65-INT64_MAX ");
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

// Only the last M of its batch of 8 differs.
TEST(TuningHeader, OfAReleasedReportHasTheReleasedEntries) {
  const std::string released = read_file(kFixtures / "released/1/report.h", kMostSettingsBytes);
  const std::size_t first = released.find("    /* custom");
  const std::string entries = released.substr(first, released.find("};") - first);
  EXPECT_TRUE(has(tuning_header(load_report(kFixtures / "released/1/report.json")),
                  std::regex_replace(entries, std::regex("INT64_MAX"), "16")));
}

}  // namespace
}  // namespace rvvtune::test
