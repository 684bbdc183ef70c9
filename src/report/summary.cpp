#include "report/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "machine/statistics.h"
#include "report/explanation.h"
#include "report/text_table.h"

namespace rvvtune {
namespace {

std::string name_of(const Result& result) {
  return fmt::format("{} {} M={} {}", result.layer, result.phase, result.problem.m,
                     rvvgemm::dtype_info(result.problem.dtype).name);
}

std::string time_cell(const Timed& timed) {
  if (timed.samples_ns.size() < kLeastForInterval) {
    return duration_text(timed.median_ns);
  }
  return fmt::format("{} +-{:.1f}%", duration_text(timed.median_ns),
                     50 * median_interval(timed.samples_ns).relative_width());
}

std::string speed_up_cell(const Result& result, const std::optional<Timed>& baseline) {
  if (!baseline) {
    return "";
  }
  return fmt::format("{:.2f}x ({}t)", baseline->median_ns / result.chosen.median_ns,
                     baseline->config.value_or(Config{}).threads);
}

std::string times_table(const Report& report) {
  TextTable table({"layer", "phase", ">M", ">N", ">K", "dtype", ">time", ">GFLOP/s", ">GB/s",
                   ">vs sglang", ">vs default", ">vs OpenBLAS", "of roof", ">compute", ">memory",
                   ">packing"});
  for (const Result& result : report.results) {
    const Problem& problem = result.problem;
    const Json& json = result.json;
    const Json& roof = json.at("roof");
    const auto duration_of = [&json](const char* key) {
      return json.contains(key) ? duration_text(json.at(key)) : "";
    };
    table.add({result.layer, result.phase, std::to_string(problem.m), std::to_string(problem.n),
               std::to_string(problem.k), json.at("dtype"), time_cell(result.chosen),
               fmt::format("{:.2f}", json.at("gflops").get<double>()),
               fmt::format("{:.2f}", json.at("gbs").get<double>()),
               speed_up_cell(result, result.sglang), speed_up_cell(result, result.default_config),
               speed_up_cell(result, result.peer),
               roof.is_null() ? ""
                              : fmt::format("{:.0f}% {}", 100 * roof.at("share").get<double>(),
                                            roof.at("bound_by").get<std::string>()),
               duration_of("compute_ns"), duration_of("memory_ns"), duration_of("pack_ns")});
  }
  return table.text();
}

std::string configs_table(const Report& report) {
  const bool tuned = report.json.at("command") == "tune";
  TextTable table({"layer", "phase", ">M", tuned ? "winner" : "kernel", ">block_n", ">mb", ">kb",
                   ">prefetch", ">threads", "verified", ">trials", ""});
  for (const Result& result : report.results) {
    const Config config = result.chosen.config.value_or(Config{});
    const bool checked = !result.json.at("verification").is_null();
    const std::string verdict = result.verified == true ? "yes" : "FAILED";
    table.add({result.layer, result.phase, std::to_string(result.problem.m), result.chosen.kernel,
               std::to_string(config.block_n), std::to_string(config.mb), std::to_string(config.kb),
               std::to_string(config.prefetch),
               fmt::format("{}{}", config.threads, config.placement != 0 ? " spread" : ""),
               checked ? verdict : "skipped",
               tuned ? std::to_string(result.json.at("trials").size()) : "",
               result.json.value("kept_default", false)
                   ? "default stays: nothing was reliably faster"
                   : ""});
  }
  return table.text();
}

std::string counters_table(const Report& report) {
  TextTable table({"layer", "phase", ">M", ">IPC", ">MAC/cycle", ">L1D misses", ">L2 misses"});
  bool any = false;
  for (const Result& result : report.results) {
    const auto cell = [&](const char* name, double factor, const char* unit) {
      const Json& value = result.json.at("counters").at(name);
      any = any || !value.is_null();
      return value.is_null() ? "" : fmt::format("{:.2f}{}", factor * value.get<double>(), unit);
    };
    table.add({result.layer, result.phase, std::to_string(result.problem.m), cell("ipc", 1, ""),
               cell("mac_per_cycle", 1, ""), cell("l1d_miss_rate", 100, "%"),
               cell("l2_miss_rate", 100, "%")});
  }
  return any ? "\n" + table.text() : "";
}

std::string notes_on(const Result& result) {
  const Json& json = result.json;
  std::vector<std::string> notes;
  const std::int64_t n = result.problem.n;
  if (const std::int64_t timed = json.at("timed_n"); timed < n) {
    notes.push_back(fmt::format("timed on a slice of N, {} of {}, and scaled up", timed, n));
  } else if (const std::int64_t searched = json.value("searched_n", n); searched < n) {
    notes.push_back(fmt::format("searched on a slice of N, {} of {}; the times shown are full size",
                                searched, n));
  }
  if (json.contains("same_shape_as")) {
    notes.push_back(
        "also stands for " +
        fmt::to_string(fmt::join(json.at("same_shape_as").get<std::vector<std::string>>(), ", ")));
  }
  if (json.contains("trials") && result.default_config &&
      result.chosen.median_ns > result.default_config->median_ns) {
    notes.emplace_back(
        "slower than default, which the layer as a whole or the search space asks for");
  }
  if (const Json& check = json.at("verification"); check.contains("failure")) {
    notes.push_back("FAILED verification: " + check.at("failure").get<std::string>());
  }
  for (const Json& trial : json.value("trials", Json::array())) {
    if (trial.contains("failure")) {
      notes.push_back(fmt::format("{} was thrown out: {}",
                                  describe(read_config(Field(trial.at("config"), "trial"))),
                                  trial.at("failure").get<std::string>()));
    }
  }
  std::string text;
  for (const std::string& note : notes) {
    text += printable(fmt::format("{}: {}", name_of(result), note)) + '\n';
  }
  return text;
}

}  // namespace

std::string timing_line(Timing timing, const MachineKey& machine) {
  const std::string name = printable(describe(machine));
  switch (timing) {
    case Timing::emulated:
      return fmt::format("Emulated on {}. These times do not predict a board.\n", name);
    case Timing::modelled:
      return fmt::format("Modelled, not measured: {}.\n", name);
    default:
      return fmt::format("Measured on {}.\n", name);
  }
}

std::string summary_of(const Report& report) {
  std::string notes;
  std::string explanations;
  for (const Result& result : report.results) {
    notes += notes_on(result);
    explanations += explanation_of(result);
  }
  for (const Json& warning : report.json.at("warnings")) {
    notes += "warning: " + printable(warning.get<std::string>()) + '\n';
  }
  return fmt::format("{}\n{}\n{}{}{}{}{}", timing_line(report.timing, report.machine),
                     times_table(report), configs_table(report), counters_table(report),
                     explanations, notes.empty() ? "" : "\n", notes);
}

}  // namespace rvvtune
