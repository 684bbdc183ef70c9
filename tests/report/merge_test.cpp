#include "report/merge.h"

#include <set>

#include "report/shard.h"
#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

Json result_of_weight(std::int64_t n, std::int64_t m) {
  Json result = result_at(m);
  result["n"] = n;
  return result;
}

Json shard_report(const char* shard, const std::vector<Json>& results, const char* run = "run") {
  Json report = report_of(results);
  report["shard"] = json_of(parse_shard(shard));
  report["shard"]["run"] = run;
  return report;
}

Report merged(const std::vector<Json>& documents) {
  std::vector<Report> reports;
  reports.reserve(documents.size());
  for (const Json& document : documents) {
    reports.push_back(parse_report(document, fmt::format("r{}", reports.size())));
  }
  return merge_reports(reports);
}

TEST(Shards, HoldEachWeightWholeAndOnce) {
  const std::vector<WeightJobs> weights = select_jobs(load_model("qwen").layers, {});
  for (std::size_t count = 1; count <= weights.size() + 1; ++count) {
    std::multiset<std::pair<std::string, std::size_t>> dealt;
    for (std::size_t index = 1; index <= count; ++index) {
      for (const WeightJobs& weight : Shard{index, count, ""}.part_of(weights)) {
        dealt.emplace(weight.jobs.front().layer, weight.jobs.size());
      }
    }
    EXPECT_EQ(dealt,
              decltype(dealt)({{"qkv", 2}, {"o", 2}, {"gate_up", 2}, {"down", 2}, {"lm_head", 1}}));
  }
  EXPECT_TRUE(refuses([] { parse_shard("0/2"); }, "from 1 to 2"));
  EXPECT_TRUE(refuses([] { parse_shard("2"); }, "such as 2/3"));
}

TEST(Merge, PutsShardsBackInTheOrderOfTheRun) {
  const std::vector<Json> all{result_of_weight(30, 64), result_of_weight(30, 1),
                              result_of_weight(10, 1), result_of_weight(20, 1)};
  const Report report =
      merged({shard_report("2/2", {all[2]}), shard_report("1/2", {all[0], all[1], all[3]})});
  EXPECT_EQ(losses(all, written(report)["results"]), "");
  EXPECT_EQ(report.results.size(), all.size());
  EXPECT_FALSE(report.shard);
  EXPECT_EQ(report.merged_from.size(), 2U);
}

TEST(Merge, NamesMissingAndRepeatedShards) {
  const Json second = shard_report("2/4", {});
  EXPECT_TRUE(refuses([&] { merged({second, shard_report("3/4", {})}); }, "shard 1/4, 4/4"));
  EXPECT_TRUE(refuses([&] { merged({second, second}); }, "r0 and r1 are both shard 2/4"));
  EXPECT_TRUE(refuses([] { merged({shard_report("1/2", {}), shard_report("2/2", {}, "another")}); },
                      "missing"));
}

TEST(Merge, JoinsSeparateRunsAndKeepsTheLaterOfARepeat) {
  Json first = report_of({result_at(64), result_at(1)});
  Json second = report_of({result_at(64, {500}), result_at(16)});
  first.update({{"model", "a"}, {"warnings", {"hot"}}, {"from_the_future", 1}});
  second.update({{"model", "b"}, {"interrupted", true}});
  const Report report = merged({first, second});
  ASSERT_EQ(report.results.size(), 3U);
  EXPECT_EQ(report.results[0].chosen.median_ns(), 500);
  EXPECT_EQ(Json(report.warnings),
            Json({"hot", "r1 was interrupted, and may lack layers",
                  "qkv prefill M=64 bf16: r1: results[0] replaces r0: results[0]"}));
  EXPECT_TRUE(written(report)["model"].is_null());
  EXPECT_EQ(written(report)["from_the_future"], 1);
}

TEST(Merge, RefusesWhatDoesNotBelongTogether) {
  const auto beside = [](const char* pointer, const Json& value) {
    Json other = report_of({result_at(1)});
    other[Json::json_pointer(pointer)] = value;
    return [other] { merged({report_of({result_at(64)}), other}); };
  };
  EXPECT_TRUE(refuses(beside("/results/0/config/block_n", 64),
                      "block_n 32 (panels) in r0: results[0] and block_n 64"));
  EXPECT_TRUE(refuses(beside("/machine/cores", 4), "machines differ"));
  EXPECT_TRUE(refuses(beside("/build/id", "f00"), "builds differ"));
  EXPECT_TRUE(refuses(beside("/timing", "emulated"), "kinds of timing differ"));
  EXPECT_TRUE(refuses(beside("/results", Json::array()), "r1: it has no results"));
}

}  // namespace
}  // namespace rvvtune::test
