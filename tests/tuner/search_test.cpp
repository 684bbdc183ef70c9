// The search, on recorded costs.
#include <cmath>
#include <set>

#include "benchmarks/recorded_source.h"
#include "machine/statistics.h"
#include "result/result.h"
#include "support/files.h"
#include "tuner/tuning_run.h"

namespace rvvtune::test {
namespace {

double octaves(int value, int best) { return std::abs(std::log2((value + 1.0) / (best + 1.0))); }

// Least at block_n 64, kb 64, unroll 4, prefetch 16 and 6 threads.
double bowl(const Problem& /*problem*/, const Config& c) {
  return 1e6 * (1 +
                0.05 * (octaves(c.block_n, 64) + octaves(c.kb, 64) + octaves(c.unroll, 4) +
                        octaves(c.prefetch, 16)) +
                0.2 * octaves(c.threads, 6));
}

double flat(const Problem& /*problem*/, const Config& /*config*/) { return 1e6; }

class Search : public testing::Test {
 protected:
  Search() {
    space.change("mb", "64");
    space.change("method", "staged");
    space.change("lmul", "4");
    space.change("placement", "compact");
    options.trials = 70;
  }

  std::vector<Json> tune(RecordedSource& source, std::optional<double> budget = std::nullopt,
                         bool resume = false) {
    Journal journal(folder / "journal", {}, resume);
    return json_of(tune_weights(source, weights, space, options, budget, journal, hooks));
  }

  static Config winner(const Json& result) { return read_config(Field(result["config"], "")); }

  TempFolder folder;
  Machine machine = machine_of(board_named("k1"));
  Space space{machine};
  SearchOptions options;
  Problem problem{.m = 64, .n = 2048, .k = 256};
  std::vector<WeightJobs> weights{{{{"qkv", "prefill", problem, 1}}, {}}};
  TuningHooks hooks;
};

TEST_F(Search, StartsFromTheBaselinesAndFindsTheBottomThroughNoise) {
  RecordedSource source(machine, bowl, 1);
  source.noise = 0.02;
  const Json result = tune(source)[0];
  EXPECT_EQ(result["trials"][0]["config"], result["baselines"]["default"]["config"]);
  EXPECT_EQ(result["trials"][1]["config"], result["baselines"]["sglang"]["config"]);
  EXPECT_EQ(result["trials"].size(), 70U);
  EXPECT_EQ(bowl(problem, winner(result)), 1e6);
}

TEST_F(Search, AShortSearchStillVariesEveryParameter) {
  RecordedSource source(machine, flat, 1);
  options.trials = 16;
  const Json trials = tune(source)[0]["trials"];
  for (const char* parameter : {"block_n", "kb", "unroll", "prefetch", "threads", "tile_rows"}) {
    std::set<int> values;
    for (std::size_t i = 2; i < trials.size(); ++i) {
      values.insert(trials[i]["config"][parameter].get<int>());
    }
    EXPECT_GT(values.size(), 1U) << parameter;
  }
}

TEST_F(Search, SharedTrialsGoWhereTheTimeIs) {
  RecordedSource source(machine, flat, 1);
  weights = {{{{"small", "prefill", problem, 1}}, {}},
             {{{"large", "prefill", problem.with_n(1024), 30},
               {"large", "decode", problem.with_n(1024).with_m(1), 69}},
              {}}};
  options.trials = 50;
  options.trials_in_all = 100;
  const std::vector<Json> results = tune(source);
  EXPECT_EQ(results.at(0)["trials"].size(), 10U);
  EXPECT_NEAR(static_cast<double>(results.at(1)["trials"].size()), 30, 1);
  EXPECT_EQ(results.at(2)["trials"].size(), 50U);
}

TEST_F(Search, LosersGetFewSamplesAndCloseOnesMany) {
  RecordedSource source(
      machine, [](const Problem&, const Config& c) { return c.unroll == 8 ? 1e6 : 2e6; }, 1);
  source.noise = 0.03;
  std::vector<double> of_losers;
  std::vector<double> of_equals;
  for (const Json& trial : Json(tune(source)[0]["trials"])) {
    (trial["config"]["unroll"] == 8 ? of_equals : of_losers).push_back(trial["samples"]);
  }
  EXPECT_EQ(median(of_losers), 2);
  EXPECT_GT(median(of_equals), 15);
}

TEST_F(Search, AmongEqualsNoiseAndDriftCrownNobodyAndTheTimeIsUnbiased) {
  std::vector<double> times;
  options.trials = 40;
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    RecordedSource source(machine, flat, seed);
    source.noise = 0.1;
    source.drift_a_second = seed % 2 == 0 ? -0.02 : 0;
    const Json result = tune(source)[0];
    EXPECT_EQ(result["kept_default"], true);
    if (source.drift_a_second == 0) {
      times.push_back(result["median_ns"]);
    }
  }
  EXPECT_NEAR(median(times), 1e6, 1e4);
}

TEST_F(Search, ASlowRampDoesNotFavourEarlyCandidates) {
  RecordedSource source(machine, bowl, 1);
  source.noise = 0.01;
  source.drift_a_second = 1;
  EXPECT_EQ(bowl(problem, winner(tune(source)[0])), 1e6);
}

TEST_F(Search, AFastWrongCandidateIsReportedAndCannotWin) {
  RecordedSource source(
      machine,
      [](const Problem& p, const Config& c) { return bowl(p, c) * (c.unroll == 2 ? 0.5 : 1); }, 1);
  source.is_wrong = [](const Config& c) { return c.unroll == 2; };
  const Json result = tune(source)[0];
  EXPECT_EQ(winner(result).unroll, 4);
  EXPECT_EQ(result["verified"], true);
  EXPECT_TRUE(has(result["trials"].dump(), "\"status\":\"wrong\""));
}

TEST_F(Search, AmongEqualsFewerThreadsWin) {
  RecordedSource source(
      machine,
      [](const Problem&, const Config& c) {
        return (c.prefetch == 0 ? 2e6 : 1e6) * (c.threads < 3 ? 2 : 1);
      },
      1);
  source.noise = 0.005;
  EXPECT_EQ(winner(tune(source)[0]).threads, 3);
}

TEST_F(Search, TheTokensDecideTheOneLayoutOfALayer) {
  const auto costs = [](const Problem& p, const Config& c) {
    return 1e6 * (1 + octaves(c.block_n, p.m == 1 ? 128 : 16));
  };
  for (const auto& [decode_calls, block_n] : {std::pair(10.0, 128), std::pair(0.1, 16)}) {
    RecordedSource source(machine, costs, 1);
    weights = {
        {{{"qkv", "prefill", problem, 1}, {"qkv", "decode", problem.with_m(1), decode_calls}}, {}}};
    for (const Json& result : tune(source)) {
      EXPECT_EQ(winner(result).block_n, block_n);
    }
  }
}

TEST_F(Search, TheBudgetHoldsAndIsSharedByTime) {
  RecordedSource source(
      machine,
      [](const Problem& p, const Config& c) {
        return bowl(p, c) * static_cast<double>(p.n) / 1000;
      },
      1);
  source.noise = 0.05;
  options.trials.reset();
  weights.push_back({{{"gate_up", "prefill", problem.with_n(4 * problem.n), 1}}, {}});
  std::vector<double> ends;
  hooks.found = [&](const Result&) { ends.push_back(source.seconds()); };
  tune(source, 10);
  EXPECT_NEAR(ends.at(0), 2, 0.2);
  EXPECT_NEAR(ends.at(1), 10, 0.2);
}

TEST_F(Search, ASeedRepeatsASearch) {
  const auto trials_with = [&](std::uint64_t seed) {
    RecordedSource source(machine, bowl, 1);
    options = {.strategy = Strategy::random, .seed = seed, .trials = 12, .baseline_threads = {}};
    return tune(source)[0]["trials"];
  };
  EXPECT_EQ(trials_with(5), trials_with(5));
  EXPECT_NE(trials_with(5), trials_with(6));
}

TEST_F(Search, ExhaustiveTriesEachCandidateOnceAndWinsInsideTheSpace) {
  RecordedSource source(machine, bowl, 1);
  for (const auto& [parameter, list] : {std::pair("block_n", "256"), std::pair("unroll", "1"),
                                        std::pair("threads", "1"), std::pair("kb", "32")}) {
    space.change(parameter, list);
  }
  options = {.strategy = Strategy::exhaustive, .trials = {}, .baseline_threads = {}};
  const Json result = tune(source)[0];
  EXPECT_EQ(result["trials"].size(), space.candidates(problem).size() + 2);
  EXPECT_EQ(winner(result).block_n, 256);
}

TEST_F(Search, AnInterruptedRunResumesWhereItWas) {
  RecordedSource whole(machine, bowl, 1);
  const Json expected = tune(whole)[0]["trials"];
  std::size_t trials = 0;
  hooks.progress = [&](std::string_view activity, auto...) {
    trials += activity.find("searching") != std::string_view::npos ? 1 : 0;
  };
  hooks.interrupted = [&] { return trials >= 30; };
  RecordedSource first(machine, bowl, 1);
  EXPECT_EQ(tune(first)[0]["trials"].size(), 30U);
  hooks.interrupted = [] { return false; };
  RecordedSource second(machine, bowl, 1);
  EXPECT_EQ(tune(second, std::nullopt, true)[0]["trials"], expected);
}

TEST_F(Search, AnImpossibleSpaceIsNamed) {
  EXPECT_TRUE(
      refuses([&] { space.change("kb", "12"); }, "kb cannot be 12: kb must be a multiple of 8"));
  EXPECT_TRUE(
      refuses([&] { space.change(Field(parse_json(R"({"unroll": []})", ""), "space.json")); },
              "unroll has no values"));
  space.change("method", "paired");
  EXPECT_TRUE(refuses([&] { space.require_candidates(problem); }, "no such method"));
}

TEST_F(Search, WithNoTimeForTrialsTheFinalsStillKeepTheirSamples) {
  RecordedSource source(machine, bowl, 1);
  space = Space(machine);
  options.least_samples = 10;
  const Json result = tune(source, 1e-9)[0];
  EXPECT_EQ(result["trials"].size(), 0U);
  EXPECT_EQ(result["samples_ns"].size(), 10U);
}

TEST_F(Search, HoweverShortItIsTheWinnerIsInsideTheSpace) {
  space.change("block_n", "16,256");
  space.change("kb", "32");
  options.trials = 1;
  weights[0].jobs.push_back({"qkv", "decode", problem.with_m(1), 1});
  for (const std::optional<double> budget : {std::optional<double>(), std::optional(1e-9)}) {
    RecordedSource source(machine, bowl, 1);
    const std::vector<Json> results = tune(source, budget);
    for (const Json& result : results) {
      EXPECT_TRUE(space.allows(winner(result))) << describe(winner(result));
      EXPECT_EQ(result["trials"].size(), 1U);
    }
    EXPECT_TRUE(winner(results.at(0)).same_layout(winner(results.at(1))));
  }
}

TEST_F(Search, AFinishedRunGoesOnOnlyWithLargerLimits) {
  const auto trials_after = [&](std::optional<double> budget, bool resume) {
    RecordedSource source(machine, bowl, 1);
    const std::size_t count = tune(source, budget, resume)[0]["trials"].size();
    return std::pair(count, source.seconds() > 0);
  };
  options.trials = 5;
  EXPECT_EQ(trials_after(std::nullopt, false), std::pair(5UL, true));
  EXPECT_EQ(trials_after(std::nullopt, true), std::pair(5UL, false));
  options.trials = 9;
  EXPECT_EQ(trials_after(std::nullopt, true), std::pair(9UL, true));
  options.trials.reset();
  const std::size_t in_a_second = trials_after(1, false).first;
  EXPECT_GT(trials_after(5, true).first, in_a_second);
}

TEST_F(Search, ABaselineThatCrashedIsLeftOutOfTheFinals) {
  options.trials = 1;
  for (const std::string name : {"default", "sglang"}) {
    const Config crashing = named_config(name, machine.target, problem);
    Journal(folder / "journal", {}, false)
        .add_trial(0, 0, {0, {crashing, TrialStatus::crashed, 0, 0, "a signal"}});
    int runs = 0;
    RecordedSource source(
        machine,
        [&](const Problem& p, const Config& c) {
          runs += c == crashing ? 1 : 0;
          return bowl(p, c);
        },
        1);
    const Json result = tune(source, std::nullopt, true).at(0);
    EXPECT_EQ(result["verified"], true);
    EXPECT_NE(winner(result), crashing);
    EXPECT_EQ(runs, name == "default" ? 1 : 0);  // the recording's estimate looks default's cost up
    EXPECT_EQ(result["baselines"].size(), 1U);
    EXPECT_FALSE(result["baselines"].contains(name));
  }
}

TEST_F(Search, AllWinnersAndBaselinesOfARunShareOnePlacement) {
  space = Space(machine);
  options.trials = 12;
  weights.push_back({{{"o", "prefill", problem.with_n(512), 1}}, {}});
  for (const auto& [gain, placement] : {std::pair(0.01, "compact"), std::pair(0.2, "spread")}) {
    // On the second weight the other placement would be the faster.
    RecordedSource source(
        machine,
        [&, spread_gain = gain](const Problem& p, const Config& c) {
          const double factor = p.n == problem.n ? 1 - spread_gain : 0.7 + 2 * spread_gain;
          return 1e6 * (1 + octaves(c.threads, 2)) * (c.placement == 0 ? 1 : factor);
        },
        1);
    for (const Json& result : tune(source)) {
      EXPECT_EQ(result["config"]["placement"], placement);
      EXPECT_EQ(result["baselines"]["default"]["config"]["placement"], placement);
    }
  }
}

TEST_F(Search, EveryMethodThatTheMachineHasCanBeSearched) {
  space = Space(machine);
  space.change("method", "plain");
  EXPECT_EQ(space.candidates(problem, 1).at(0).method, RVVGEMM_METHOD_PLAIN);
  space.change("threads", "1-3,8");
  EXPECT_EQ(space.values(&Config::threads), (std::vector{1, 2, 3, 8}));
}

// With one assumed constant wrong, each config costs `if_wrong`.
class RecordedModel : public RecordedSource {
 public:
  RecordedModel(const Machine& board, const Cost& cost, Cost if_wrong)
      : RecordedSource(board, cost, 1), if_wrong_(std::move(if_wrong)) {}

  [[nodiscard]] Timing timing() const override { return Timing::modelled; }

  std::vector<Measurement> measure(const Problem& problem, std::span<const Config> configs,
                                   const Effort& /*effort*/) override {
    std::vector<Measurement> all = RecordedSource::measure(problem, configs, {.most_rounds = 1});
    for (Measurement& one : all) {
      one.modelled = {.varied_ns = {if_wrong_(problem, one.config)}};
    }
    return all;
  }

 private:
  Cost if_wrong_;
};

TEST_F(Search, AModelledWinnerNeedsAMarginOfTwoPercent) {
  for (const double share : {0.985, 0.975}) {
    const auto cost = [share](const Problem&, const Config& c) {
      return c.unroll == 4 ? share * 1e6 : 1e6;
    };
    RecordedModel source(machine, cost, cost);
    EXPECT_EQ(tune(source)[0]["kept_default"], share > 0.98);
  }
}

TEST_F(Search, AGainThatRestsOnAnAssumptionLosesToASmallerOneThatDoesNot) {
  space.change("block_n", "32,64");
  const auto sure = [](const Problem&, const Config& c) {
    return c.block_n == 32 && c.unroll == 4 ? 0.9e6 : 1e6;
  };
  const auto hoped = [&](const Problem& p, const Config& c) {
    return c.block_n == 64 && c.format == RVVGEMM_FORMAT_PANELS ? 0.8e6 : sure(p, c);
  };
  RecordedModel source(machine, hoped, sure);
  EXPECT_EQ(sure(problem, winner(tune(source)[0])), 0.9e6);
  RecordedModel only_hope(machine, hoped, flat);
  EXPECT_EQ(tune(only_hope)[0]["kept_default"], true);
}

}  // namespace
}  // namespace rvvtune::test
