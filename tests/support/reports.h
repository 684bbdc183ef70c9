// Small reports for tests to change.
#pragma once

#include "input/record.h"
#include "report/report.h"

namespace rvvtune::test {

inline Json result_at(std::int64_t m, const std::vector<double>& samples_ns = {100, 110, 90}) {
  const Problem problem{.m = m, .n = 2048, .k = 1536};
  Json result = problem_json(problem);
  result.update(
      {{"layer", "qkv"},
       {"phase", m == 1 ? "decode" : "prefill"},
       {"kernel", "rvv_bf16"},
       {"verified", true},
       {"config",
        config_json(named_config(
            "default", {{rvvgemm::Feature::rvv, rvvgemm::Feature::zvfh}, 256, 8}, problem))},
       {"samples_ns", samples_ns}});
  return result;
}

// With baselines that take twice and three times as long.
inline Json with_baselines(Json result) {
  for (const auto& [name, factor] : {std::pair("default", 2), std::pair("sglang", 3)}) {
    Json timed = {
        {"kernel", name}, {"config", result["config"]}, {"samples_ns", result["samples_ns"]}};
    timed["config"]["unroll"] = factor;
    for (Json& sample : timed["samples_ns"]) {
      sample = factor * sample.get<double>();
    }
    result["baselines"][name] = timed;
  }
  return result;
}

inline Json report_of(const std::vector<Json>& results) {
  return {{"schema_version", 1},
          {"timing", "measured"},
          {"build", Json::object()},
          {"machine", {{"core", "SpacemiT X60"}, {"vlen", 256}, {"cores", 8}}},
          {"results", results}};
}

inline Json written(const Report& report) { return parse_json(report_text(report), "written"); }

// The places where `after` lacks or changes something of `before`.
inline std::string losses(const Json& before, const Json& after) {
  std::string places;
  for (const Json& step : Json::diff(before, after)) {
    places += step["op"] == "add" ? "" : step.dump() + '\n';
  }
  return places;
}

}  // namespace rvvtune::test
