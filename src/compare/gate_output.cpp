#include "compare/gate_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "input/record.h"
#include "report/summary.h"

namespace rvvtune {
namespace {

std::string finding_name(Finding finding) {
  return std::string(kFindingNames.at(static_cast<std::size_t>(finding)));
}

std::string interval_cell(const Change& change, Timing timing) {
  if (!change.judged()) {
    return std::string(kObstacleNames.at(static_cast<std::size_t>(change.obstacle)));
  }
  return timing == Timing::modelled && change.low == change.high
             ? "exact"
             : fmt::format("{} to {}", signed_percent(change.low), signed_percent(change.high));
}

std::string least_loss_cell(const Change& change) {
  return std::isfinite(change.least_loss) ? fmt::format("{:.1f}%", 100 * change.least_loss) : "";
}

TextTable gate_table(const Gate& gate) {
  TextTable table({"layer", "phase", ">M", ">N", ">K", "dtype", "config", ">base", ">new",
                   ">machine", ">change", "interval", ">resolves", ">instructions", "verdict"},
                  3);
  const auto time_of = [](const Measurement* timed) {
    return timed != nullptr ? duration_text(timed->median_ns()) : "";
  };
  for (const GateCase& one : gate.cases) {
    const Result& result = *one.result;
    std::string own = result.config_name.empty() ? result.chosen.kernel : result.config_name;
    own += result.point ? " " + describe(result.point->settings) : "";
    const std::optional<Change>& change = one.change;
    table.add({result.layer, result.phase, std::to_string(result.problem.m),
               std::to_string(result.problem.n), std::to_string(result.problem.k),
               describe_format(result.problem), one.of_default ? "default (baseline)" : own,
               time_of(one.base), time_of(one.now),
               change && change->machine != 0 ? signed_percent(change->machine) : "",
               change ? signed_percent(change->estimate) : "",
               change ? interval_cell(*change, gate.timing) : "",
               change ? least_loss_cell(*change) : "",
               change && change->instructions ? signed_percent(*change->instructions) : "",
               finding_name(one.finding)});
  }
  for (const CommonCase& one : gate.common) {
    table.add({fmt::format("all {}", one.cases), "", "", "", "", "",
               one.of_default ? "default (baseline)" : "in common", "", "", "",
               signed_percent(one.change.estimate), interval_cell(one.change, gate.timing),
               least_loss_cell(one.change), "", finding_name(one.change.finding)});
  }
  return table;
}

// Such as "1 slower, 9 same, at a threshold of 5% and 5.7% more for the noise between launches".
std::string tally_of(const Gate& gate) {
  std::vector<std::string> counts;
  for (std::size_t finding = 0; finding < kFindingNames.size(); ++finding) {
    if (const auto count =
            std::ranges::count(gate.cases, static_cast<Finding>(finding), &GateCase::finding);
        count != 0) {
      counts.push_back(fmt::format("{} {}", count, kFindingNames.at(finding)));
    }
  }
  const double allowance = std::ranges::find_if(gate.cases, &GateCase::is_pair)->change->allowance;
  std::string together;
  double coarsest = 0;
  for (const GateCase& one : gate.cases) {
    coarsest = one.change && one.judged() ? std::max(coarsest, one.change->least_loss) : coarsest;
  }
  if (constexpr double kRounding = 5e-4; coarsest > gate.threshold + allowance + kRounding) {
    together =
        fmt::format(" In the least exact case, a loss of time shows from {:.1f}%.", 100 * coarsest);
  }
  for (const CommonCase& one : gate.common) {
    if (one.change.finding == Finding::slower) {
      together += fmt::format(" Taken together, {} {} are {:.1f}% slower.", one.cases,
                              one.of_default ? "baselines" : "cases", 100 * one.change.estimate);
    }
  }
  return fmt::format("{}, at a threshold of {:g}%{}.{}", joined(counts, ", "), 100 * gate.threshold,
                     allowance > 0 ? fmt::format(" and {:.1f}% more for the noise between launches",
                                                 100 * allowance)
                                   : "",
                     together);
}

const char* outcome_word(const Gate& gate) {
  if (gate.failed()) {
    return "FAILED";
  }
  return gate.judged() ? "Passed" : "NOT JUDGED";
}

Document document_of(const Gate& gate) {
  Document document;
  document.add(timing_line(gate.timing, gate.machine));
  document.add(gate_table(gate));
  document.add(gate.notes, "note: ");
  return document;
}

Json case_json(const GateCase& one) {
  const auto side = [](const Measurement* timed) {
    return timed == nullptr ? Json()
                            : Json{{"kernel", timed->kernel},
                                   {"median_ns", timed->median_ns()},
                                   {"samples", timed->samples_ns.size()}};
  };
  Json json = {{"layer", one.result->layer}, {"phase", one.result->phase}};
  json.update(problem_json(one.result->problem));
  const std::optional<Change>& change = one.change;
  json.update({{"baseline", one.of_default ? Json("default") : Json()},
               {"base", side(one.base)},
               {"new", side(one.now)},
               {"change", change ? Json(change->estimate) : Json()},
               {"interval", change && change->judged() ? Json{change->low, change->high} : Json()},
               {"least_loss", change && change->judged() ? Json(change->least_loss) : Json()},
               {"instructions_change", change ? json_of(change->instructions) : Json()},
               {"machine_change", change ? Json(change->machine) : Json()},
               {"allowance", change ? Json(change->allowance) : Json()},
               {"verdict", finding_name(one.finding)},
               {"judged", one.judged()},
               {"fails", one.fails()}});
  return json;
}

}  // namespace

std::string gate_text(const Gate& gate) {
  return document_of(gate).text() +
         wrapped(fmt::format("\n{}: {}", outcome_word(gate), tally_of(gate)));
}

std::string gate_markdown(const Gate& gate) {
  return fmt::format("**{}**: {}\n\n{}", outcome_word(gate), tally_of(gate),
                     document_of(gate).markdown());
}

Json gate_json(const Gate& gate) {
  Json json = {{"passed", gate.passed()},
               {"judged", gate.judged()},
               {"timing", kTimingNames.at(static_cast<std::size_t>(gate.timing))},
               {"threshold", gate.threshold},
               {"notes", gate.notes}};
  json["cases"] = mapped(gate.cases, case_json);
  Json& common = json["common"] = Json::array();
  for (const CommonCase& one : gate.common) {
    common.push_back({{"baseline", one.of_default ? Json("default") : Json()},
                      {"cases", one.cases},
                      {"change", one.change.estimate},
                      {"interval", {one.change.low, one.change.high}},
                      {"least_loss", one.change.least_loss},
                      {"allowance", one.change.allowance},
                      {"verdict", finding_name(one.change.finding)},
                      {"fails", one.change.finding == Finding::slower}});
  }
  return json;
}

}  // namespace rvvtune
