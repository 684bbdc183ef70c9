#include "compare/comparison.h"

#include "compare/rank_test.h"
#include "input/difference.h"
#include "input/error.h"
#include "input/json.h"

namespace rvvtune {
namespace {

void require_comparable(const Report& base, const Report& now, bool force) {
  for (const Report* report : {&base, &now}) {
    if (!report->passes.empty() && report->results.empty()) {
      throw InputError(
          "{} is from the command model, and it tuned nothing, so it has no samples to compare; "
          "give model --trials or --budget, or "
          "give bench the same --model, --dtype and --config, with --output",
          report->origin);
    }
  }
  const std::string board = base.machine.simulated_as();
  require_same_timing(base, now,
                      fmt::format("make the new report with bench --config {}{}", base.origin,
                                  board.empty() ? ", without --simulate" : " --simulate " + board));
  if (base.timing == Timing::emulated) {
    throw InputError(
        "{} and {} have emulated times, which predict nothing; use a board, or --simulate {}",
        base.origin, now.origin, kUsualBoard);
  }
  if (!force) {
    require_same_machine(base, now, "--force compares them all the same");
  }
}

[[noreturn]] void refuse_as_disjoint(const Report& base, const Report& now) {
  std::string why =
      fmt::format("{} has no results", base.results.empty() ? base.origin : now.origin);
  if (!base.results.empty() && !now.results.empty()) {
    const auto difference = first_difference(problem_json(base.results.front().problem),
                                             problem_json(now.results.front().problem));
    why = fmt::format("the first results have {} {} and {}", difference->path, difference->first,
                      difference->second);
  }
  throw InputError(
      "{} and {} have no problem in common: {}; bench --config {} runs its problems again",
      base.origin, now.origin, why, base.origin);
}

bool is_own_default(const Result& result) {
  return result.default_config->samples_ns == result.chosen.samples_ns;
}

void add_pair(const Result& base, const Result& now, std::vector<GateCase>& cases) {
  const bool unverified =
      now.failed_verification() || (base.verified == true && now.verified != true);
  cases.push_back({.result = &now,
                   .base = &base.chosen,
                   .now = &now.chosen,
                   .finding = unverified ? Finding::unverified : Finding::same});
  if (base.default_config && now.default_config && !(is_own_default(base) && is_own_default(now))) {
    cases.push_back({&now, true, &*base.default_config, &*now.default_config});
  }
}

// In the baseline's order, and then what was added. Repeats of a problem pair off in order.
std::vector<GateCase> matched_cases(const Report& base, const Report& now) {
  std::multimap<Problem, const Result*> unmatched;
  for (const Result& result : now.results) {
    unmatched.emplace(result.problem, &result);
  }
  std::vector<GateCase> cases;
  for (const Result& result : base.results) {
    const auto match = unmatched.lower_bound(result.problem);
    if (match == unmatched.end() || match->first != result.problem) {
      cases.push_back({.result = &result, .base = &result.chosen, .finding = Finding::vanished});
    } else {
      add_pair(result, *match->second, cases);
      unmatched.erase(match);
    }
  }
  for (const auto& [problem, result] : unmatched) {
    cases.push_back(
        {.result = result,
         .now = &result->chosen,
         .finding = result->failed_verification() ? Finding::unverified : Finding::added});
  }
  return cases;
}

bool is_of_a_slice(const Result& result) {
  return result.chosen.timed_n != 0 && result.chosen.timed_n < result.problem.n;
}

std::vector<CommonCase> common_cases(const std::vector<GateCase>& cases, const Rules& rules) {
  std::vector<CommonCase> common;
  for (const bool of_default : {false, true}) {
    std::vector<Change> changes;
    for (const GateCase& one : cases) {
      if (one.of_default == of_default && one.change && one.judged()) {
        changes.push_back(*one.change);
      }
    }
    if (changes.size() > 1) {
      common.push_back({of_default, changes.size(), common_change(changes, rules)});
    }
  }
  return common;
}

std::string remedy_for(const Report& base, const Report& now, const std::vector<GateCase>& cases) {
  const auto any = [&cases](Obstacle obstacle) {
    return std::ranges::any_of(cases, [obstacle](const GateCase& one) {
      return one.change && one.change->obstacle == obstacle;
    });
  };
  if (any(Obstacle::cut_short)) {
    return "a modelled time that was cut short has no scatter to judge it by; make that report "
           "again without --budget";
  }
  if (!any(Obstacle::few_samples)) {
    return "the machine was too noisy to judge: other programs took its cores, or its own speed "
           "changed too much; make the reports again when it is idle, or gate on modelled times";
  }
  const std::size_t enough = samples_to_judge(base.results.size());
  std::vector<std::string> short_of_samples;
  for (const auto& [report, side] :
       {std::pair(&base, &GateCase::base), std::pair(&now, &GateCase::now)}) {
    const auto too_few = [&, timed = side](const GateCase& one) {
      return one.change && one.change->obstacle == Obstacle::few_samples &&
             (one.*timed)->samples_ns.size() < enough;
    };
    if (std::ranges::any_of(cases, too_few)) {
      short_of_samples.push_back(report->origin);
    }
  }
  return fmt::format(
      "with too few samples, a case cannot be found slower; make {} again with at least {}, as "
      "bench --config {} does without --repeat",
      joined(short_of_samples, " and "), enough, base.origin);
}

std::vector<std::string> gate_notes(const Report& base, const Report& now,
                                    const std::vector<GateCase>& cases) {
  std::vector<std::string> notes;
  if (base.machine != now.machine) {
    notes.push_back(
        fmt::format("the machines differ: {} is from {}", base.origin, describe(base.machine)));
  }
  for (const auto& [tool, field] :
       {std::pair("compiler", &Build::compiler), std::pair("llvm-mca", &Build::llvm_mca)}) {
    const std::string& before = base.build.*field;
    if (const std::string& after = now.build.*field;
        !before.empty() && !after.empty() && before != after) {
      notes.push_back(fmt::format("the {} changed from {} to {}", tool, before, after));
    }
  }
  if (std::ranges::any_of(cases, [](const GateCase& one) {
        return one.finding == Finding::unverified && one.result->skipped_verification;
      })) {
    notes.push_back(fmt::format("{} was verified and {} was not; leave out --no-verify",
                                base.origin, now.origin));
  }
  for (const Report* report : {&base, &now}) {
    if (const auto note = interruption_note(*report)) {
      notes.push_back(*note);
    }
    if (std::ranges::any_of(report->results, is_of_a_slice)) {
      notes.push_back(
          fmt::format("some times of {} are scaled up from a slice of N, and may be off; give tune "
                      "a larger --budget",
                      report->origin));
    }
    for (const std::string& warning : report->warnings) {
      notes.push_back(fmt::format("{}: {}", report->origin, warning));
    }
  }
  return notes;
}

}  // namespace

bool Gate::failed() const {
  return std::ranges::any_of(cases, &GateCase::fails) ||
         std::ranges::any_of(
             common, [](const CommonCase& one) { return one.change.finding == Finding::slower; });
}

Gate compare_reports(const Report& base, const Report& now, const GateOptions& options) {
  constexpr double kMeasuredThreshold = 0.05;
  constexpr double kModelledThreshold = 0.01;
  require_comparable(base, now, options.force);
  const bool modelled = base.timing == Timing::modelled;
  std::vector<GateCase> cases = matched_cases(base, now);
  const Rules rules{
      .threshold = options.threshold.value_or(modelled ? kModelledThreshold : kMeasuredThreshold),
      .launch_noise = options.launch_noise,
      .cases = static_cast<std::size_t>(std::ranges::count_if(cases, &GateCase::is_pair)),
      .yardsticks_compare =
          base.machine == now.machine && base.build.compiler == now.build.compiler};
  if (rules.cases == 0) {
    refuse_as_disjoint(base, now);
  }
  for (GateCase& one : cases) {
    if (one.is_pair()) {
      one.change = modelled ? modelled_change(*one.base, *one.now, rules)
                            : measured_change(one.result->problem, *one.base, *one.now, rules);
      one.finding = one.fails() ? one.finding : one.change->finding;
    }
  }
  Gate gate{.timing = base.timing,
            .machine = now.machine,
            .threshold = rules.threshold,
            .cases = cases,
            .common = modelled ? std::vector<CommonCase>() : common_cases(cases, rules),
            .notes = gate_notes(base, now, cases)};
  if (!gate.judged()) {
    gate.notes.push_back(remedy_for(base, now, cases));
  }
  return gate;
}

}  // namespace rvvtune
