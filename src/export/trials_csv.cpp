#include "export/trials_csv.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/escapes.h"

namespace rvvtune {
namespace {

std::string csv_line(const Json& row, bool keys) {
  std::vector<std::string> cells;
  for (const auto& item : row.items()) {
    const Json cell = keys ? Json(item.key()) : item.value();
    if (cell.is_null() || cell.is_number() || cell.is_boolean()) {
      cells.push_back(cell.is_null() ? "" : cell.dump());
    } else {
      cells.push_back(csv_text(cell.is_string() ? cell.get<std::string>() : json_text(cell, -1)));
    }
  }
  return fmt::format("{}\n", fmt::join(cells, ","));
}

// A config is copied as it stands, so that one from another build loses nothing.
Json trial_row(const Report& report, const Result& result, const Field& trial) {
  const auto value_of = [](const Field& field, std::string_view key) {
    const auto found = field.find(key);
    return found ? found->json() : Json();
  };
  Json row = {{"timing", report.timing_name()}, {"layer", result.layer}, {"phase", result.phase}};
  row.update(problem_json(result.problem));
  for (const Parameter& parameter : parameters()) {
    row[parameter.name] = value_of(trial["config"], parameter.name);
  }
  for (const char* key : {"status", "cost_ns", "samples", "failure"}) {
    row[key] = value_of(trial, key);
  }
  const auto chosen = result.find("config");
  row["chosen"] = chosen && chosen->json() == trial["config"].json();
  return row;
}

Json timed_as_trial(const Timed& timed, bool wrong) {
  return {{"config", timed.config ? config_json(*timed.config) : Json::object()},
          {"status", wrong ? "wrong" : "timed"},
          {"cost_ns", timed.median_ns},
          {"samples", timed.samples_ns.size()}};
}

}  // namespace

std::string trials_csv(const Report& report) {
  std::string text;
  for (const Result& result : report.results) {
    const auto add = [&](const Field& trial) {
      const Json row = trial_row(report, result, trial);
      text += (text.empty() ? csv_line(row, true) : "") + csv_line(row, false);
    };
    const std::vector<Field> trials = result.list("trials");
    std::ranges::for_each(trials, add);
    if (trials.empty()) {
      add(Field(timed_as_trial(result.chosen, result.failed_verification()), result.place));
      for (const auto& [name, timed] : result.baselines()) {
        if (timed->config != result.chosen.config) {
          add(Field(timed_as_trial(*timed, false), result.place));
        }
      }
    }
  }
  return text;
}

}  // namespace rvvtune
