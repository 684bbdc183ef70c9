#include "export/formats.h"

#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

const rvvgemm_tuning& as_the_library_reads(const std::string& text) {
  static std::array<std::byte, 1 << 16> buffer;
  const rvvgemm_tuning* tuning = nullptr;
  if (rvvgemm_parse_tuning(text.data(), text.size(), buffer.data(), buffer.size(), &tuning) < 0) {
    throw std::runtime_error("the library refuses:\n" + text);
  }
  return *tuning;
}

TEST(TuningFileExport, HoldsEachResultsConfig) {
  const Report report = load_report(kFixtures / "released/1/measured.json");
  const rvvgemm_tuning& tuning = as_the_library_reads(tuning_file(report));
  EXPECT_EQ(tuning.machine.core, report.machine.core);
  for (const Result& result : report.results) {
    EXPECT_EQ(std::ranges::count_if(std::span(tuning.entries, tuning.count),
                                    [&](const rvvgemm_tuning_entry& entry) {
                                      Config config = make_config(entry.layout, entry.schedule);
                                      config.placement = result.chosen.config.placement;
                                      return entry.shape.dtype == result.problem.dtype &&
                                             entry.shape.n == result.problem.n &&
                                             entry.shape.k == result.problem.k &&
                                             entry.m_first <= result.problem.m &&
                                             result.problem.m <= entry.m_last &&
                                             config == result.chosen.config;
                                    }),
              1);
  }
}

TEST(TuningFileExport, NamesStayText) {
  const std::string name = "a #b+%41\r\nentry \xc3\xa9";
  Json json = report_of({result_at(1)});
  json["model"] = json["results"][0]["layer"] = json["machine"]["core"] = name;
  const rvvgemm_tuning& tuning = as_the_library_reads(tuning_file(parse_report(json, "r")));
  EXPECT_EQ(tuning.machine.core, name);
  EXPECT_EQ(tuning.count, 2);
}

TEST(TuningFileExport, TheReleasedOneOpensWhole) {
  const rvvgemm_tuning& tuning =
      as_the_library_reads(read_file(kFixtures / "released/2/qwen.tuning", kMostSettingsBytes));
  EXPECT_STREQ(tuning.machine.core, "SpacemiT X60");
  EXPECT_EQ(tuning.count, 14);
}

TEST(TuningFileExport, TheReleasedOneWithRacesOpensWhole) {
  const rvvgemm_tuning& tuning =
      as_the_library_reads(read_file(kFixtures / "released/3/deploy.tuning", kMostSettingsBytes));
  ASSERT_EQ(tuning.version, RVVGEMM_TUNING_VERSION_3);
  const auto& raced = reinterpret_cast<const rvvgemm_tuning_v3&>(tuning);
  const std::span races(raced.races, raced.race_count);
  EXPECT_EQ(tuning.count, 26);
  ASSERT_EQ(races.size(), 7);
  EXPECT_EQ(std::ranges::count(races, 0, &rvvgemm_race::leave_to_engine), 6);
  EXPECT_EQ(std::ranges::find(races, 1, &rvvgemm_race::leave_to_engine)->shape.dtype, RVVGEMM_Q4_K);
}

}  // namespace
}  // namespace rvvtune::test
