#include "report/summary.h"

namespace rvvtune {
namespace {

std::vector<std::string> change_cells(const Result& result) {
  const std::optional<Interval> ratio = result.point ? result.point->time_ratio : std::nullopt;
  if (!ratio) {
    return {"reference", ""};
  }
  if (result.chosen.cut_short()) {
    return {signed_percent(ratio->median - 1), "cut short"};
  }
  const bool known = result.chosen.modelled || result.chosen.samples_ns.size() >= kLeastForInterval;
  return {signed_percent(ratio->median - 1),
          known ? fmt::format("{} to {}", signed_percent(ratio->low - 1),
                              signed_percent(ratio->high - 1))
                : "too few samples"};
}

std::vector<std::string> traffic_cells(const Measurement& timed) {
  if (!timed.modelled || !timed.modelled->explanation) {
    return {"", "", ""};
  }
  std::map<std::string, ModelledLines> traffic = timed.modelled->explanation->traffic;
  const auto bytes = [](std::int64_t lines) {
    return bytes_text(static_cast<double>(lines) * rvvgemm::kCacheLine);
  };
  return {bytes(traffic["l1"].misses + traffic["l1"].prefetched),
          bytes(traffic["l2"].misses + traffic["l2"].prefetched), bytes(traffic["l2"].written)};
}

TextTable table_of(const Sweep& sweep, const std::vector<const Result*>& series) {
  std::vector<std::string> headings = mapped(sweep.varied, [](const Varied& varied) {
    return varied.is_size() ? std::string{'>', static_cast<char>(std::toupper(varied.name[0]))}
                            : ">" + varied.name;
  });
  headings.insert(headings.end(), {">time", ">GFLOP/s", ">change", "interval", ">vs ggml", "kernel",
                                   ">L1 reads", ">DRAM reads", ">DRAM writes", ">IPC", ">MAC/cycle",
                                   ">L1D misses", ">L2 misses"});
  TextTable table(headings, sweep.varied.size());
  for (const Result* const result : series) {
    auto row =
        mapped(sweep.varied, [&](const Varied& varied) { return value_of(*result, varied); });
    const Measurement& timed = result->chosen;
    for (const auto& cells :
         {std::vector{time_cell(timed), fmt::format("{:.2f}", result->gflops(timed.median_ns()))},
          change_cells(*result), std::vector{speed_up_cell(*result, result->ggml), timed.kernel},
          traffic_cells(timed), counter_cells(timed)}) {
      row.insert(row.end(), cells.begin(), cells.end());
    }
    table.add(row);
  }
  return table;
}

// The parameters that are the same at every point.
std::string held_in(const std::vector<const Result*>& series) {
  std::vector<std::string> held;
  for (const Parameter& parameter : parameters()) {
    const auto value_in = [&parameter](const Result* result) {
      return result->chosen.config.*parameter.field;
    };
    if (std::ranges::count(series, value_in(series.front()), value_in) == std::ssize(series)) {
      held.push_back(
          fmt::format("{}={}", parameter.name, parameter.text(value_in(series.front()))));
    }
  }
  return joined(held, " ");
}

}  // namespace

std::string value_of(const Result& result, const Varied& varied) {
  return result.point && result.point->settings.contains(varied.name)
             ? result.point->settings.at(varied.name)
             : "";
}

std::vector<Series> series_of(const Report& report) {
  const auto size_text = [&](const char* varied, const char* name, std::int64_t size) {
    const bool varies = std::ranges::any_of(report.sweep->varied, [&](const Varied& one) {
      return one.is_size() && one.name == varied;
    });
    return varies ? "" : fmt::format(" {}={}", name, size);
  };
  std::vector<Series> all;
  for (const Result& result : report.results) {
    const Problem& problem = result.problem;
    const std::string name = fmt::format(
        "{}{}{}{} {}", result.layer, size_text("m", "M", problem.m), size_text("n", "N", problem.n),
        size_text("k", "K", problem.k), describe_format(problem));
    if (all.empty() || all.back().name != name) {
      all.push_back({name, {}});
    }
    all.back().points.push_back(&result);
  }
  return all;
}

void add_points(Document& document, const Report& report) {
  for (const auto& [name, points] : series_of(report)) {
    const std::optional<Measurement>& usual = points.front()->default_config;
    const bool one_problem = points.front()->problem == points.back()->problem;
    document.add(fmt::format(
        "{}: the change in time for each multiply-add, against {}{}.", name, report.sweep->against,
        usual && one_problem
            ? fmt::format(" ({}, {})", usual->kernel, duration_text(usual->median_ns()))
            : ""));
    document.add("Held: " + held_in(points));
    document.add(table_of(*report.sweep, points));
  }
  TextTable skipped({"problem", "point", "cannot run, because"}, 2);
  std::string_view last_reason;
  for (const SkippedPoint& point : report.sweep->skipped) {
    skipped.add({point.job, describe(point.settings),
                 point.reason == last_reason ? "as above" : point.reason});
    last_reason = point.reason;
  }
  document.add(skipped);
}

TextTable kernel_points_table(const KernelRecord& record, const char* if_not_timed) {
  constexpr std::array kOutcomes{"passed", "does not compile", "does not suit",
                                 "WRONG",  "CRASHED",          "ENDLESS"};
  TextTable table({"macros", "outcome", ">speed-up over default", "cause"});
  for (const KernelPoint& point : record.points) {
    const bool ran = point.speed_up || point.status != KernelStatus::sound;
    table.add(
        {point.macros.empty() ? "none" : describe(point.macros),
         ran ? kOutcomes.at(static_cast<std::size_t>(point.status)) : if_not_timed,
         point.speed_up ? fmt::format("{:.2f}x", *point.speed_up) : "",
         point.status == KernelStatus::not_compiled ? first_error(point.failure) : point.failure});
  }
  return table;
}

void add_kernel_points(Document& document, const KernelRecord& record) {
  document.add(kernel_points_table(record, "not timed"));
  const KernelPoint* const winner = record.winner();
  document.add(
      winner == nullptr
          ? fmt::format("{} could not be timed, for the causes above.", record.file)
          : fmt::format("{}{} runs at {:.2f} times the speed of default.", record.file,
                        winner->macros.empty()
                            ? ""
                            : " is fastest with " + describe(winner->macros) + ", and then",
                        *winner->speed_up));
}

}  // namespace rvvtune
