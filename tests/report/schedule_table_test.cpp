#include "report/schedule_table.h"

#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

Json tuned_at(std::int64_t m, const Json& changes, const Json& config = Json::object()) {
  Json result = result_at(m);
  result.update(changes);
  result["config"].update(config);
  return result;
}

// The kb of the schedule that serves the batch, or 0 for the library's own.
int kb_for(const ScheduleTable& table, std::int64_t m, rvvgemm_type x_type = RVVGEMM_TYPE_BF16) {
  const ScheduleRow* const row = table.find({.m = m, .n = 2048, .k = 1536, .x_type = x_type});
  return row != nullptr && row->tuned ? row->result->chosen.config.kb : 0;
}

TEST(ScheduleTable, NamesWhatItLeavesOutAndWhy) {
  const Report report =
      parse_report(report_of({tuned_at(1, {{"verified", false}}),
                              tuned_at(4, {{"verified", false}, {"verification", nullptr}}),
                              result_at(64), tuned_at(64, {{"bias", true}})}),
                   "r");
  EXPECT_EQ(schedule_table(report).notes,
            (std::vector<std::string>{
                "qkv decode M=1 bf16 is left out: it failed verification",
                "qkv prefill M=4 bf16 is left out: it was not verified",
                "qkv prefill M=64 bf16 is left out: qkv prefill M=64 bf16 has the same weight, M "
                "and activations"}));
}

TEST(ScheduleTable, WhereDefaultStayedLargerBatchesAreLeftToIt) {
  const auto tuned = [](const Json& changes, std::int64_t m) {
    const Report report = parse_report(report_of({tuned_at(64, changes)}), "r");
    return kb_for(schedule_table(report), m) != 0;
  };
  EXPECT_TRUE(tuned({{"config_name", "default"}}, 64));
  EXPECT_FALSE(tuned({{"config_name", "default"}}, 65));
  EXPECT_TRUE(tuned({{"config_name", "default"}, {"threads", 2}}, 65));
  EXPECT_TRUE(tuned(Json::object(), 65));
}

TEST(ScheduleTable, EachTypeOfActivationsKeepsItsSchedule) {
  const Report report =
      parse_report(report_of({tuned_at(64, Json::object(), {{"kb", 24}}),
                              tuned_at(64, {{"activations", "fp32"}}, {{"kb", 40}})}),
                   "r");
  const ScheduleTable table = schedule_table(report);
  EXPECT_EQ(kb_for(table, 64), 24);
  EXPECT_EQ(kb_for(table, 64, RVVGEMM_TYPE_FP32), 40);
  EXPECT_EQ(kb_for(table, 64, RVVGEMM_TYPE_FP16), 24);
  EXPECT_EQ(kb_for(table, 2), 0);
  EXPECT_EQ(table.rows.back().result->problem.x_type, RVVGEMM_TYPE_FP32);
}

TEST(ScheduleTable, AWinnerThatNeedsAnotherPlacementIsLeftOut) {
  const auto placed = [](std::int64_t m, int threads, const char* placement) {
    return tuned_at(m, Json::object(),
                    {{"kb", 24}, {"threads", threads}, {"placement", placement}});
  };
  const Report report =
      parse_report(report_of({placed(1, 2, "spread"), placed(4, 4, "spread"),
                              placed(16, 4, "compact"), placed(64, 8, "compact")}),
                   "r");
  const ScheduleTable table = schedule_table(report);
  EXPECT_EQ(table.placement, Placement::spread);
  EXPECT_EQ((std::vector{kb_for(table, 1), kb_for(table, 4), kb_for(table, 64)}),
            std::vector(3, 24));
  EXPECT_EQ(table.find({.m = 16, .n = 2048, .k = 1536})->result->problem.m, 64);
  EXPECT_TRUE(has(table.notes.at(0), "M=16 bf16 is left out: it was timed with another placement"));
}

}  // namespace
}  // namespace rvvtune::test
