#include "export/formats.h"

#include <algorithm>
#include <map>

#include "driver/named_configs.h"
#include "input/error.h"
#include "report/summary.h"
#include "tuner/standings.h"

namespace rvvtune {
namespace {

struct SglangSetting {
  int l1_kib;
  int threads;
  double ns = 0;  // of all the report's problems, each as often as a request calls it
};

using Costs = std::map<Config, double>;

Target target_of(const Report& report) {
  const int vlen = report.machine.vlen;
  if (vlen < 128 || vlen > 1024 || report.machine.cores < 1) {
    throw InputError(
        "{}: its machine, {}, has no RVV 1.0 of VLEN 128 to 1024, so it tells nothing of SGLang's "
        "RVV build; "
        "tune on a board or with --simulate {}",
        report.origin, describe(report.machine), kUsualBoard);
  }
  rvvgemm::Features features{rvvgemm::Feature::rvv};
  if (report.machine.zvfh == true) {
    features.add({rvvgemm::Feature::zvfh});
  }
  return {features, vlen, report.machine.cores};
}

Costs costs_of(const Result& result) {
  Costs costs;
  for (const Trial& trial : result.trials()) {
    if (trial.status == TrialStatus::timed) {
      costs[trial.config] = trial.cost_ns;
    } else {
      costs.erase(trial.config);
    }
  }
  return costs;
}

// Those that were tried on every problem.
std::vector<SglangSetting> settings_tried(const Report& report, const Target& target) {
  const auto counts =
      mapped(costs_of(report.results.front()), [](const auto& one) { return one.first.threads; });
  std::vector<SglangSetting> settings;
  for (const int threads : sorted_once(counts)) {
    for (const int l1_kib : kSglangL1Kibs) {
      settings.push_back({l1_kib, threads});
    }
  }
  for (const Result& result : report.results) {
    const Costs costs = costs_of(result);
    const auto cost_of = [&](const SglangSetting& setting) {
      return costs.find(sglang_built_with(setting.l1_kib, target, result.problem, setting.threads));
    };
    std::erase_if(settings, [&](const auto& setting) { return cost_of(setting) == costs.end(); });
    for (SglangSetting& setting : settings) {
      setting.ns += result.calls * cost_of(setting)->second;
    }
  }
  return settings;
}

// Among equals, SGLang's own L1 size and then the fewest threads.
SglangSetting best_setting(const std::vector<SglangSetting>& settings) {
  const double least = std::ranges::min(settings, {}, &SglangSetting::ns).ns;
  return std::ranges::min(settings, {}, [least](const SglangSetting& setting) {
    return std::tuple(setting.ns > least * (1 + kEqualWithin),
                      setting.l1_kib != rvvgemm::kSglangL1Kib, setting.threads, setting.ns);
  });
}

}  // namespace

std::string sglang_settings(const Report& report) {
  const Target target = target_of(report);
  const std::vector<SglangSetting> settings = settings_tried(report, target);
  // Every search tries SGLang's default, so one cost alone is no search of its settings.
  const bool searched = std::ranges::any_of(
      settings, [&](const SglangSetting& setting) { return setting.ns != settings.front().ns; });
  SglangSetting best{rvvgemm::kSglangL1Kib, target.threads};
  std::string why =
      "SGLang's defaults: this report has no search of them. tune --space sglang makes one.";
  if (searched) {
    best = best_setting(settings);
    const SglangSetting usual = std::ranges::max(settings, {}, [](const SglangSetting& setting) {
      return std::pair(setting.l1_kib == rvvgemm::kSglangL1Kib, setting.threads);
    });
    why = fmt::format(
        "The best of {} settings over {} problems: {:.2f}x the speed of {} KB on {} threads.",
        settings.size(), report.results.size(), usual.ns / best.ns, usual.l1_kib, usual.threads);
  }
  return fmt::format(R"(# {}
# {}
export CMAKE_ARGS="-DRVV_L1_CACHE_KB={} -DRVV_VECTOR_BITS={}"
export OMP_NUM_THREADS={}
)",
                     timing_line(report.timing, report.machine), why, best.l1_kib, target.vlen,
                     best.threads);
}

}  // namespace rvvtune
