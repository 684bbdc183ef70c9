#include "export/formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "input/json.h"
#include "report/summary.h"

namespace rvvtune {
namespace {

// Dashboards follow a series by its name and drop the context. So the name has the kind of timing
// and the whole problem, and nothing that tuning changes.
std::string series_name(const Report& report, const Result& result) {
  const Problem& problem = result.problem;
  std::string format = describe_format(problem) + (problem.bias ? " bias" : "");
  format +=
      result.point && !result.point->settings.empty() ? " " + describe(result.point->settings) : "";
  std::ranges::replace(format, ' ', '/');
  return fmt::format("{}/{}/{}/m:{}/n:{}/k:{}", report.timing_name(), result.layer, format,
                     problem.m, problem.n, problem.k);
}

// cpu_time is the calling thread's, and that works or spins for the whole call.
Json benchmark_json(const std::string& name, const Result& result, const Measurement& timed) {
  return {{"name", name},
          {"run_name", name},
          {"run_type", "iteration"},
          {"repetitions", 1},
          {"repetition_index", 0},
          {"threads", std::max(1, timed.config.threads)},
          {"iterations", timed.samples_ns.size()},
          {"real_time", timed.median_ns()},
          {"cpu_time", timed.median_ns()},
          {"time_unit", "ns"},
          {"gflops", result.gflops(timed.median_ns())},
          {"label", timed.kernel}};
}

}  // namespace

std::string gbench_json(const Report& report) {
  // Bencher requires the list of caches, and reads nothing of it.
  Json json = {{"context",
                {{"date", report.created},
                 {"host_name", describe(report.machine)},
                 {"executable", "rvvgemm-tune"},
                 {"num_cpus", report.machine.cores},
                 {"caches", Json::array()},
                 {"timing", report.timing_name()}}}};
  Json& benchmarks = json["benchmarks"] = Json::array();
  for (const Result& result : report.results) {
    if (result.failed_verification()) {
      continue;
    }
    const std::string name = series_name(report, result);
    benchmarks.push_back(benchmark_json(name, result, result.chosen));
    for (const auto& [baseline, timed] : result.baselines()) {
      benchmarks.push_back(benchmark_json(fmt::format("{}/{}", name, baseline), result, *timed));
    }
  }
  return readable_json(json);
}

std::vector<std::string> gbench_omissions(const Report& report) {
  std::vector<std::string> notes;
  for (const Result& result : report.results) {
    if (result.failed_verification()) {
      notes.push_back(name_of(result) + " is left out: it failed verification");
    }
  }
  return notes;
}

}  // namespace rvvtune
