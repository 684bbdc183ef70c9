#include "result/request_time.h"

#include <gtest/gtest.h>

#include "report/summary.h"

namespace rvvtune::test {
namespace {

// Modelled, with two cases of the assumed constants, in which default takes 1000 ns too.
Result tuned(const char* phase, double calls, double ns, std::vector<double> varied_ns) {
  Result result(Job{"down", phase, Problem{.m = 1, .n = 8, .k = 8}, calls});
  result.chosen = {{.kb = 8}, "ours", {ns}, 8, {}};
  result.chosen.modelled = Modelled{.varied_ns = std::move(varied_ns)};
  result.default_config = {{.kb = 16}, "default", {1000}, 8, {}};
  result.default_config->modelled = Modelled{.varied_ns = {1000, 1000}};
  result.search.emplace();
  return result;
}

TEST(RequestTime, WeighsEachProblemByItsCallsAndNamesWhatWasGivenUp) {
  Report report;
  report.results = {tuned("prefill", 3, 500, {400, 700}), tuned("decode", 1, 1100, {1100, 1200})};
  const RequestTime time = request_time(report.results).value();
  EXPECT_DOUBLE_EQ(time.ns, 2600);
  EXPECT_DOUBLE_EQ(time.default_ns, 4000);
  EXPECT_DOUBLE_EQ(time.low_ns, 2300);
  EXPECT_DOUBLE_EQ(time.high_ns, 3300);
  EXPECT_NEAR(time.given_up_ns, 100, 1e-6);

  Document document;
  add_request(document, report);
  const std::string text = document.text();
  EXPECT_NE(text.find("1.538 times as fast (1.212 to 1.739): prefill 2.000 and decode 0.909"),
            std::string::npos)
      << text;
  EXPECT_NE(text.find("100 ns in down decode M=1"), std::string::npos) << text;
}

TEST(RequestTime, WhereDefaultStaysThereIsNoDoubtAndWithoutASearchNoFigure) {
  Result kept = tuned("decode", 2, 1000, {});
  kept.chosen = {{.kb = 16}, "default", {900, 1000, 1100}, 8, {}};
  kept.default_config = kept.chosen;
  const RequestTime time = request_time({&kept, 1}).value();
  EXPECT_EQ(std::tuple(time.low_ns, time.ns, time.high_ns), std::tuple(2000, 2000, 2000));
  kept.search.reset();
  EXPECT_FALSE(request_time({&kept, 1}));
}

}  // namespace
}  // namespace rvvtune::test
