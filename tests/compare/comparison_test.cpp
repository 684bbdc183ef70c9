#include <random>

#include "compare/gate_output.h"
#include "compare/rank_test.h"
#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

class Compare : public testing::Test {
 protected:
  Json launch(double ns, std::int64_t m = 64, double noise = 0.01) {
    std::vector<double> samples(40);
    for (double& sample : samples) {
      sample = ns * std::lognormal_distribution(0.0, noise)(random);
    }
    return result_at(m, samples);
  }

  // It points into the two reports, which last until the next call.
  Gate gate_of(const Json& before, const Json& after, const GateOptions& options = {}) {
    base = parse_report(before, "base");
    now = parse_report(after, "new");
    return compare_reports(base, now, options);
  }

  std::string verdicts(const std::vector<Json>& before, const std::vector<Json>& after,
                       const GateOptions& options = {}) {
    const Json json = gate_json(gate_of(report_of(before), report_of(after), options));
    std::string text;
    for (const Json& one : json["cases"]) {
      text += one["verdict"].get<std::string>() + " ";
    }
    const char* const otherwise = json["judged"] == true ? "fails" : "is not judged";
    return text + (json["passed"] == true ? "passes" : otherwise);
  }

  std::mt19937 random{1};
  Report base;
  Report now;
};

Json with(Json json, const char* pointer, const Json& value) {
  json[Json::json_pointer(pointer)] = value;
  return json;
}

TEST_F(Compare, GivesEachVerdict) {
  EXPECT_EQ(verdicts({launch(1e6)}, {launch(1.25e6)}), "slower fails");
  EXPECT_EQ(verdicts({launch(1e6)}, {launch(0.8e6)}), "faster passes");
  EXPECT_EQ(verdicts({launch(1e6)}, {launch(1.02e6)}), "same passes");
  EXPECT_EQ(verdicts({launch(1e6)}, {launch(1.07e6)}), "inconclusive passes");
  EXPECT_EQ(verdicts({launch(1e6)}, {launch(1.07e6)}, {.threshold = 0.05, .launch_noise = 0}),
            "slower fails");
  EXPECT_EQ(verdicts({launch(1e6)}, {launch(1.25e6)}, {.threshold = 0.3}), "same passes");
  EXPECT_EQ(verdicts({result_at(64, {100})}, {result_at(64, {900})}), "inconclusive is not judged");
}

TEST_F(Compare, WorksFromTheSamplesAndMatchesByProblem) {
  const Json renamed = with(with(launch(1e6), "/layer", "other"), "/median_ns", 9e9);
  EXPECT_EQ(verdicts({launch(1e6), launch(5e3, 1)}, {launch(5e3, 1), renamed}), "same same passes");
  EXPECT_EQ(
      verdicts({launch(1e6), launch(5e3, 1)}, {launch(1e6), with(launch(5e3, 1), "/bias", true)}),
      "same vanished added fails");
}

TEST_F(Compare, GatesTheDefaultBaselineWhereBothHaveIt) {
  const Json before = with_baselines(launch(1e6));
  const Json after =
      with(with_baselines(launch(1e6)), "/baselines/default/samples_ns", launch(3e6)["samples_ns"]);
  EXPECT_EQ(verdicts({before}, {after}), "same slower fails");
  EXPECT_EQ(verdicts({launch(1e6)}, {after}), "same passes");
}

TEST_F(Compare, ACaseThatNoLongerVerifiesFailsHoweverFast) {
  const Json wrong = with(launch(1e5), "/verified", false);
  const Json unchecked = with(with(launch(1e6), "/verified", false), "/verification", nullptr);
  EXPECT_EQ(verdicts({launch(1e6)}, {wrong}), "unverified fails");
  EXPECT_EQ(verdicts({wrong}, {wrong}), "unverified fails");
  EXPECT_EQ(verdicts({launch(1e6)}, {unchecked}), "unverified fails");
  EXPECT_EQ(verdicts({unchecked}, {unchecked}), "same passes");
}

TEST_F(Compare, LaunchesThatDifferByLuckRaiseFewAlarmsOverManyCases) {
  const auto lucky_report = [&](double ns) {
    std::vector<Json> results;
    for (std::int64_t m = 1; m <= 10; ++m) {
      results.push_back(
          launch((m == 7 ? ns : 1e6) * std::lognormal_distribution(0.0, 0.025)(random), m, 0.05));
    }
    return report_of(results);
  };
  int alarms = 0;
  int caught = 0;
  for (int pair = 0; pair < 40; ++pair) {
    const Json before = lucky_report(1e6);
    alarms += gate_of(before, lucky_report(1e6)).passed() ? 0 : 1;
    caught += gate_of(before, lucky_report(1.25e6)).cases[6].fails() ? 1 : 0;
  }
  EXPECT_LE(alarms, 1);
  EXPECT_GE(caught, 36);
}

// The weights are 6.3 MB, so at 6.3 GB/s a call of 1 ms only reads, and one of 100 ms only
// computes.
TEST_F(Compare, TellsASlowerMachineFromASlowerKernel) {
  const auto on = [&](double ns, double core, double gbs, double fork_ns = 0) {
    return with(launch(ns), "/yardstick",
                {{"threads", 2}, {"core_rate", core}, {"read_gbs", gbs}, {"fork_ns", fork_ns}});
  };
  EXPECT_EQ(verdicts({on(1e8, 6, 6.3)}, {on(1.2e8, 5, 6.3)}), "same passes");
  EXPECT_EQ(verdicts({on(1e8, 6, 6.3)}, {on(1.2e8, 6, 5.25)}), "slower fails");
  EXPECT_EQ(verdicts({on(1e6, 6, 6.3)}, {on(1.2e6, 6, 5.25)}), "same passes");
  EXPECT_EQ(verdicts({on(1e6, 6, 6.3)}, {on(1.2e6, 5, 6.3)}), "slower fails");
  EXPECT_EQ(verdicts({on(1e8, 5, 6.3)}, {on(1.04e8, 6, 6.3)}), "slower fails");
  // Threads that landed further apart excuse a short call only.
  EXPECT_EQ(verdicts({on(1e5, 6, 0, 1000)}, {on(1.3e5, 6, 0, 1500)}), "inconclusive passes");
  EXPECT_EQ(verdicts({on(1e8, 6, 0, 1000)}, {on(1.3e8, 6, 0, 1500)}), "slower fails");
  // Probes that lost their cores prove nothing either way.
  EXPECT_EQ(verdicts({on(1e8, 0.06, 6.3)}, {on(1.01e8, 6, 6.3)}), "inconclusive is not judged");
  EXPECT_EQ(verdicts({on(1e8, 6, 6.3)}, {on(2e8, 3, 6.3)}), "inconclusive is not judged");
  EXPECT_EQ(verdicts({on(1e8, 6, 6.3)}, {on(3e8, 3, 6.3)}), "slower fails");
}

TEST_F(Compare, ACrowdedLaunchProvesOnlyWhatCrowdingCannotCause) {
  const auto on = [&](double ns, double waited) {
    return with(launch(ns), "/yardstick",
                {{"threads", 2}, {"core_rate", 6}, {"fork_ns", 0}, {"waited", waited}});
  };
  EXPECT_EQ(verdicts({on(1e6, 0.02)}, {on(1.5e6, 0.02)}), "slower fails");
  EXPECT_EQ(verdicts({on(1e6, 0)}, {on(1.5e6, 0.4)}), "inconclusive is not judged");
  EXPECT_EQ(verdicts({on(1e6, 0.4)}, {on(1e6, 0)}), "inconclusive is not judged");
  EXPECT_EQ(verdicts({on(1e6, 0.4)}, {on(1.5e6, 0.4)}), "inconclusive is not judged");
  EXPECT_EQ(verdicts({on(1e6, 0.4)}, {on(1.5e6, 0)}), "slower fails");
  EXPECT_EQ(verdicts({on(1e6, 0)}, {on(1e6, 0.4)}), "same passes");
  EXPECT_TRUE(
      has(gate_text(gate_of(report_of({on(1e6, 0)}), report_of({on(2e6, 0.4)}))), "too noisy"));
}

TEST_F(Compare, FindsALossInTheInstructionsThatTheScatterHidesAndSaysWhatItResolves) {
  const auto report = [](double ns, int cycles, bool cut_short = false) {
    Json result = result_at(64, {ns});
    result.update({{"compute_ns", 1},
                   {"compute_cycles", cycles},
                   {"scatter", {0.96, 1.04}},
                   {"cut_short", cut_short}});
    return with(report_of({result}), "/timing", "modelled");
  };
  const Json hidden = gate_json(gate_of(report(1000, 500), report(1055, 500)));
  EXPECT_EQ(hidden["passed"], true);
  const double least = hidden["cases"][0]["least_loss"];
  EXPECT_NEAR(least, 1.01 * 1.04 / 0.96 - 1, 1e-9);
  EXPECT_TRUE(gate_of(report(1000, 500), report(1000 * (1 + least) + 1, 500)).failed());
  EXPECT_TRUE(has(gate_text(gate_of(report(1000, 500), report(1000, 500))), "9.4%"));

  EXPECT_TRUE(gate_of(report(1000, 500), report(1055, 510)).failed());
  EXPECT_TRUE(gate_of(report(1000, 500), report(1055, 504)).passed());
  EXPECT_TRUE(gate_of(report(1000, 500), report(950, 600)).passed());  // they bought a gain
  EXPECT_FALSE(gate_of(report(1000, 500), report(1200, 500, true)).judged());
}

TEST_F(Compare, ModelledTimesCompareExactly) {
  const auto finding = [&](double ns) {
    const auto modelled = [](double time) {
      return with(report_of({result_at(1, {time})}), "/timing", "modelled");
    };
    return gate_of(modelled(1000), modelled(ns)).cases.at(0).finding;
  };
  EXPECT_EQ(finding(1010), Finding::same);
  EXPECT_EQ(finding(1011), Finding::slower);
  EXPECT_EQ(finding(989), Finding::faster);
}

TEST_F(Compare, AModelledChangeMustClearTheScatterOfBothReports) {
  const auto report = [](double ns) {
    Report one = parse_report(with(report_of({result_at(1, {ns})}), "/timing", "modelled"), "");
    one.results.at(0).chosen.modelled = Modelled{.scatter = {0.98, 1.01}};
    return written(one);
  };
  for (const auto& [ns, finding] : {std::pair(1000, Finding::same),
                                    {1040, Finding::inconclusive},
                                    {1042, Finding::slower},
                                    {961, Finding::inconclusive},
                                    {960, Finding::faster}}) {
    EXPECT_EQ(gate_of(report(1000), report(ns)).cases.at(0).finding, finding) << ns;
  }
  EXPECT_TRUE(refuses([&] { gate_of(report(1), with(report(1), "/results/0/scatter", {1, 0.5})); },
                      "two factors around 1"));
}

TEST_F(Compare, NamesWhatCannotBeCompared) {
  const Json usual = report_of({launch(1e6)});
  const Json emulated = with(usual, "/timing", "emulated");
  const Json wider = with(usual, "/machine/vlen", 512);
  const GateOptions force{.threshold = std::nullopt, .force = true};
  EXPECT_TRUE(refuses([&] { gate_of(usual, with(usual, "/timing", "modelled"), force); },
                      "base is measured and new is modelled"));
  EXPECT_TRUE(refuses([&] { gate_of(emulated, emulated, force); }, "emulated times"));
  EXPECT_TRUE(refuses([&] { gate_of(usual, wider); },
                      "VLEN 256 and new is from SpacemiT X60, 8 cores, VLEN 512"));
  EXPECT_TRUE(refuses([&] { gate_of(usual, with(usual, "/machine/model_version", 2)); },
                      "machines differ"));
  EXPECT_TRUE(refuses([&] { gate_of(usual, with(usual, "/results/0/cache", "warm")); },
                      R"(cache "cold" and "warm")"));
  EXPECT_TRUE(refuses([&] { gate_of(usual, report_of({})); }, "new has no results"));
  EXPECT_TRUE(has(gate_text(gate_of(usual, wider, force)), "note: the machines differ"));
  EXPECT_TRUE(gate_of(usual, with(usual, "/machine/temperature_celsius", 80)).passed());
}

TEST_F(Compare, NamesStayTextInMarkdown) {
  Json report = report_of({with(result_at(64), "/layer", "a|b\n# <img>")});
  report["warnings"] = {"@team [x](y)"};
  const std::string markdown = gate_markdown(gate_of(report, report));
  EXPECT_TRUE(has(markdown, "\n| a\\|b?# &lt;img&gt; | prefill | 64 |"));
  EXPECT_TRUE(has(markdown, "@&#8203;team \\[x\\](y)"));
}

TEST_F(Compare, ACaseWithTooFewSamplesIsNeverPassedAndHidesNoRegression) {
  const Json blind = result_at(1, {100});
  const Gate alone =
      gate_of(report_of({blind, launch(1e6)}), report_of({launch(1800, 1), launch(1e6)}));
  EXPECT_FALSE(alone.passed() || alone.failed());
  EXPECT_TRUE(has(gate_text(alone), "NOT JUDGED"));
  EXPECT_TRUE(has(alone.notes.back(), "make base again with at least 10"));
  EXPECT_TRUE(gate_of(report_of({blind, launch(1e6)}), report_of({blind, launch(2e6)})).failed());
}

TEST_F(Compare, TheLeastSamplesSufficeForAnyNumberOfProblems) {
  for (const std::size_t problems : {1U, 10U, 135U, 136U, 5000U}) {
    const std::vector<double> before(samples_to_judge(problems), 100);
    const std::vector<double> after(before.size(), 1800);
    EXPECT_NEAR(rank_shift(before, after, critical_z(2 * problems)).low, std::log(18), 1e-6);
  }
}

TEST_F(Compare, ALossThatAllProblemsShareFailsThoughNoneDoesAlone) {
  const auto nine = [&](double ns, double luck) {
    std::vector<Json> results;
    for (std::int64_t m = 1; m <= 9; ++m) {
      results.push_back(launch(ns * std::lognormal_distribution(0.0, luck)(random), m));
    }
    return report_of(results);
  };
  const Gate steady = gate_of(nine(1e6, 1e-3), nine(1.1e6, 1e-3));
  EXPECT_TRUE(steady.failed());
  EXPECT_TRUE(std::ranges::none_of(steady.cases, &GateCase::fails));
  EXPECT_TRUE(has(gate_text(steady), "Taken together, 9 cases are "));
  EXPECT_NEAR(gate_json(steady)["common"][0]["change"].get<double>(), 0.1, 0.005);
  EXPECT_TRUE(gate_of(nine(1e6, 0.01), nine(1.1e6, 0.01)).failed());
  EXPECT_TRUE(gate_of(nine(1e6, 1e-3), nine(1.06e6, 1e-3)).passed());
}

TEST_F(Compare, SaysWhenABaselineWasInterrupted) {
  const Json whole = report_of({launch(1e6)});
  EXPECT_TRUE(has(gate_text(gate_of(with(whole, "/interrupted", true), whole)),
                  "note: base is from an interrupted run"));
}

TEST_F(Compare, SaysWhatToTypeForAModelledBaselineOrAPass) {
  const Json measured = report_of({launch(1e6)});
  const Json modelled = with(with(measured, "/timing", "modelled"), "/machine/board_profile", "k1");
  EXPECT_TRUE(refuses([&] { gate_of(modelled, measured); }, "bench --config base --simulate k1"));
  EXPECT_TRUE(refuses(
      [&] { gate_of(read_json(kFixtures / "released/2/model.json", kMostReportBytes), measured); },
      "give bench the same --model"));
}

}  // namespace
}  // namespace rvvtune::test
