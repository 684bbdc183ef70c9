#include "export/formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "input/record.h"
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
  return fmt::format("{}\n", joined(cells, ","));
}

Json trial_row(const Report& report, const Result& result, const Trial& trial) {
  Json row = {{"timing", report.timing_name()}, {"layer", result.layer}, {"phase", result.phase}};
  row.update(problem_json(result.problem));
  row.update(config_json(trial.config));
  row.update(json_of(trial));
  row.erase("config");
  row["failure"] = json_of(trial.failure);
  row["chosen"] = trial.config == result.chosen.config;
  return row;
}

}  // namespace

std::string trials_csv(const Report& report) {
  std::string text;
  for (const Result& result : report.results) {
    const auto add = [&](const Trial& trial) {
      const Json row = trial_row(report, result, trial);
      text += (text.empty() ? csv_line(row, true) : "") + csv_line(row, false);
    };
    const auto add_timed = [&](const Measurement& timed, bool wrong) {
      add({timed.config, wrong ? TrialStatus::wrong : TrialStatus::timed, timed.median_ns(),
           timed.samples_ns.size(), ""});
    };
    std::ranges::for_each(result.trials(), add);
    if (result.trials().empty()) {
      add_timed(result.chosen, result.failed_verification());
      for (const auto& [name, timed] : result.baselines()) {
        if (timed->config != result.chosen.config && name != "ggml") {
          add_timed(*timed, false);
        }
      }
    }
  }
  return text;
}

}  // namespace rvvtune
