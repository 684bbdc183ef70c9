#include "export/formats.h"

#include <set>

#include "export/plot.h"
#include "support/files.h"
#include "support/reports.h"

namespace rvvtune::test {
namespace {

const Target kK1{{rvvgemm::Feature::rvv, rvvgemm::Feature::zvfh}, 256, 8};

// A result with a trial for each of SGLang's settings on 4 and 8 threads.
template <class Cost>
Json sglang_search(std::int64_t m, double calls, const Cost& cost) {
  Json result = with_baselines(result_at(m));
  result["calls"] = calls;
  const Problem problem = read_problem(Field(result, ""));
  for (const int threads : {4, 8}) {
    for (const int l1_kib : kSglangL1Kibs) {
      result["trials"].push_back(json_of(Trial{sglang_built_with(l1_kib, kK1, problem, threads),
                                               TrialStatus::timed, cost(l1_kib, threads), 1, ""}));
    }
  }
  return result;
}

double flat_cost(int /*l1_kib*/, int /*threads*/) { return 100; }

TEST(SglangSettings, AreTheBestForAllLayersTogether) {
  const auto prefill = [](int l1_kib, int threads) {
    return (l1_kib == 8 ? 600.0 : 800.0) / threads;
  };
  const auto decode = [](int l1_kib, int /*threads*/) { return l1_kib == 128 ? 5.0 : 10.0; };
  const auto settings = [&](double decode_calls) {
    return sglang_settings(parse_report(
        report_of({sglang_search(64, 1, prefill), sglang_search(1, decode_calls, decode)}), "r"));
  };
  EXPECT_TRUE(
      has(settings(1), "-DRVV_L1_CACHE_KB=8 -DRVV_VECTOR_BITS=256\"\nexport OMP_NUM_THREADS=8\n"));
  EXPECT_TRUE(
      has(settings(1), "14 settings over 2 problems: 1.29x the speed of 32 KB on 8 threads"));
  EXPECT_TRUE(has(settings(100), "-DRVV_L1_CACHE_KB=128 "));
}

TEST(SglangSettings, AreItsDefaultsWithoutASearchAndNeedRvv) {
  Json report = report_of({with_baselines(result_at(64))});
  report["machine"].update({{"vlen", 128}, {"core", "x\nrm -r y"}});
  const std::string settings = sglang_settings(parse_report(report, "r"));
  EXPECT_TRUE(has(settings, "# Measured on x?rm -r y, 8 cores, VLEN 128.\n# SGLang's defaults"));
  EXPECT_TRUE(has(settings, "-DRVV_L1_CACHE_KB=32 -DRVV_VECTOR_BITS=128"));
  report["machine"]["vlen"] = 0;
  EXPECT_TRUE(refuses([&] { sglang_settings(parse_report(report, "r")); }, "has no RVV"));
}

TEST(Gbench, HasASeriesForEachSoundResultAndBaseline) {
  Json report = report_of({with_baselines(result_at(64)), result_at(1)});
  report["results"][1]["verified"] = false;
  const Json json = parse_json(gbench_json(parse_report(report, "r")), "");
  EXPECT_TRUE(json["context"]["caches"].is_array());
  ASSERT_EQ(json["benchmarks"].size(), 3U);
  const Json& sglang = json["benchmarks"][1];
  EXPECT_EQ(sglang["name"], "measured/qkv/bf16/m:64/n:2048/k:1536/sglang");
  EXPECT_EQ(
      Json({sglang["real_time"], sglang["time_unit"], sglang["iterations"], sglang["threads"]}),
      Json({300, "ns", 3, 8}));
}

TEST(TrialsCsv, HasARowForEveryTrialOfAnyBuild) {
  Json searched = sglang_search(64, 1, flat_cost);
  searched["layer"] = "=a,b";
  searched["trials"][0].update(
      {{"status", "crashed"}, {"cost_ns", nullptr}, {"failure", "it \"died\""}});
  searched["trials"][0]["config"]["method"] = "retired";
  const std::string csv =
      trials_csv(parse_report(report_of({searched, with_baselines(result_at(1))}), "r"));
  EXPECT_EQ(std::ranges::count(csv, '\n'), 1 + 14 + 3);
  EXPECT_TRUE(
      has(csv,
          ",threads,placement,status,cost_ns,samples,failure,chosen\n"
          "measured,\"'=a,b\",prefill,64,2048,1536,bf16,bf16,0,false,false,cold,"
          "64,sglang,retired,4,4,4,32,2,0,4,compact,crashed,,1,\"it \"\"died\"\"\",false\n"));
  EXPECT_TRUE(has(csv, ",timed,100.0,3,,true\n"));
}

TEST(Plot, PutsValuesWhereItsAxesSay) {
  const Axis logarithmic = log_axis("", 0.3, 70);
  EXPECT_EQ(std::pair(logarithmic.low, logarithmic.high), std::pair(0.1, 100.0));
  EXPECT_EQ(linear_axis("", 7.3).high, 8);
  Plot plot("", "", {300, 80, 50}, logarithmic, linear_axis("", 7.3));
  plot.dot({1, 2}, 3, "red", "");
  EXPECT_TRUE(has(plot.svg(), R"(<circle cx="150.0" cy="94.0")"));  // 34 pixels are above the area
}

// Only kb=64 was tried on 8 threads, which must not pass for a gain from kb.
TEST(Exports, NameNoSglangKernelThatDoesNotExist) {
  Json result = with_baselines(result_at(64));
  result.update({{"dtype", "q4_0"}, {"activations", "fp32"}});
  const Report report = parse_report(report_of({result}), "r");
  for (const ExportFormat& format : kExportFormats) {
    if (std::set<std::string>{"markdown", "html", "svg", "gbench"}.contains(
            std::string(format.name))) {
      EXPECT_FALSE(has(format.write(report), "sglang")) << format.name;
      EXPECT_TRUE(has(format.write(parse_report(report_of({with_baselines(result_at(64))}), "r")),
                      "sglang"))
          << format.name;
    }
  }
  EXPECT_EQ(losses(result, written(report)["results"][0]), "");
}

TEST(Plots, ShowAnIntervalOrARangeWhereTheTablesHaveOne) {
  const auto whiskers = [](const Json& result, const char* timing) {
    Json json = report_of({result});
    json["timing"] = timing;
    const Report report = parse_report(json, "r");
    return std::pair<bool, bool>(has(roofline_plots(report).at(0).svg(), "class=\"range\""),
                                 has(speed_up_plots(report).at(0).svg(), "class=\"range\""));
  };
  EXPECT_EQ(whiskers(with_baselines(result_at(64)), "measured"), std::pair(false, false));
  Json measured = with_baselines(result_at(64, {100, 101, 102, 103, 104, 105}));
  measured["samples_ns"][0] = 90;
  EXPECT_EQ(whiskers(measured, "measured"), std::pair(true, true));
  Json modelled = with_baselines(result_at(64, {100}));
  modelled.update({{"compute_ns", 1}, {"range_ns", {80, 140}}, {"varied_ns", {120}}});
  modelled["baselines"]["default"].update({{"compute_ns", 1}, {"varied_ns", {200}}});
  EXPECT_EQ(whiskers(modelled, "modelled"), std::pair(true, true));
}

TEST(ParameterPlots, HaveOnlyTrialsThatDifferInThatParameter) {
  Json result = result_at(64);
  const Problem problem = read_problem(Field(result, ""));
  for (const auto& [config, ns] :
       {std::pair("kb=32,threads=1", 8e6), std::pair("kb=64,threads=1", 8e6),
        std::pair("kb=64,threads=8", 1e6), std::pair("kb=128,mb=8,threads=2", 5e6)}) {
    result["trials"].push_back(json_of(
        Trial{parse_config(config, kK1, problem, std::nullopt), TrialStatus::timed, ns, 1, ""}));
  }
  const std::vector<Plot> plots =
      parameter_plots(parse_report(report_of({result}), "r").results[0]);
  ASSERT_EQ(plots.size(), 2U);
  EXPECT_TRUE(has(plots[0].svg(), ">kb</text>"));
  EXPECT_FALSE(has(plots[0].svg(), "threads=8"));
  EXPECT_FALSE(has(plots[0].svg(), "kb=128"));
  EXPECT_TRUE(has(plots[1].svg(), "402.65 GFLOP/s"));
}

TEST(PastedResults, KeepNamesAsText) {
  const std::string name = "<b>a|b</b>\n*c* @d";
  Json result = with_baselines(result_at(64));
  result.update({{"layer", name}, {"point", {{"settings", {{name, name}}}}}});
  Json json = report_of({result});
  json["model"] = name;
  json["sweep"] = json_of(Sweep{{{name, {name, "2"}}}, name, {{name, {{name, name}}, name}}});
  json["user_kernel"] =
      json_of(KernelRecord{name, {{{{name, name}}, KernelStatus::sound, name, 2}}});
  const Report report = parse_report(json, "r");
  for (const auto write : {markdown_summary, svg_plot, html_page}) {
    EXPECT_FALSE(has(write(report), "<b>"));
  }
  EXPECT_FALSE(has(markdown_summary(report), "a|b"));
  EXPECT_TRUE(refuses([&] { macros_header(report); }, "is no macro"));
}

TEST(HtmlPage, HasEveryPlotAndNamesStayText) {
  const std::string name = "</title><script>\"x";
  Json result = sglang_search(64, 1, flat_cost);
  result.update({{"layer", name},
                 {"kernel", name},
                 {"counters", {{"ipc", 1.25}, {name, nullptr}}},
                 {"counters_unavailable", {{name, name}}}});
  Json report = report_of({result});
  report["model"] = report["machine"]["core"] = report["warnings"][0] = name;
  report["roofs"] = json_of(Roofs{{{"bf16", {{8, 100.0}}}}, {{8, 8.0}}});
  const std::string page = html_page(parse_report(report, "r"));
  for (const char* part : {R"(id="roofline-bf16")", "8 GB/s, 200 GFLOP/s", R"(id="speed-up")",
                           ">3.00x<", ">threads</text>", ">kb</text>", ">1.250<",
                           "Measured on &lt;/title&gt;&lt;script&gt;&quot;x"}) {
    EXPECT_TRUE(has(page, part));
  }
  for (const char* part : {"<script", "src=", "href=", "url(", "nan"}) {
    EXPECT_FALSE(has(page, part)) << part;
  }
}

}  // namespace
}  // namespace rvvtune::test
