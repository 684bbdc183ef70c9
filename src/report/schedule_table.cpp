#include "report/schedule_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/geometry.h"
#include "input/error.h"
#include "report/summary.h"
#include "workload/selection.h"

namespace rvvtune {
namespace {

using ByRows = std::map<std::int64_t, const Result*>;

struct TunedWeight {
  const Result* any = nullptr;
  ByRows main;
  std::map<rvvgemm_type, ByRows> by_type;
};

// The schedule of a single row suits no other batch. A small batch gets a short tile and few
// threads, which would slow a much larger one down. And an eighth of a batch is bound by other
// things than the batch was.
std::pair<std::int64_t, std::int64_t> reach_of(std::int64_t m) {
  constexpr std::int64_t kFarBelow = 8;
  if (m == 1) {
    return {1, 1};
  }
  return {std::max<std::int64_t>(2, m / kFarBelow + 1), m >= kPrefillRows ? kNoLastM : 2 * m};
}

// Each M goes to the batch that is nearest in ratio, if that reaches it.
std::vector<ScheduleRow> rows_of(const ByRows& results, const Result* any) {
  std::vector<ScheduleRow> rows;
  std::int64_t covered = 0;
  for (auto at = results.begin(); at != results.end(); ++at) {
    auto [first, last] = reach_of(at->first);
    // `default` cuts a larger batch into taller blocks, so where it stayed, it goes on choosing.
    if (const Result& own = *at->second;
        last == kNoLastM && own.config_name == "default" && !own.threads) {
      last = at->first;
    }
    if (const auto next = std::next(at); next != results.end()) {
      const double between = std::sqrt(static_cast<double>(at->first * next->first));
      last = std::min(last, static_cast<std::int64_t>(between));
    }
    if (first > covered + 1) {
      rows.push_back({any, false, covered + 1, first - 1});
    }
    rows.push_back({at->second, true, std::max(first, covered + 1), last});
    covered = last;
  }
  if (covered != kNoLastM) {
    rows.push_back({any, false, covered + 1, kNoLastM});
  }
  return rows;
}

bool depends_on_placement(const Report& report, const Result& result) {
  return result.chosen.config.threads > 1 && result.chosen.config.threads < report.machine.cores;
}

// A run has one placement, but a merged report or one of version 1.0 may have both.
Placement prevailing_placement(const Report& report, const std::vector<const Result*>& results) {
  std::vector<const Result*> voters = results;
  std::erase_if(voters,
                [&](const Result* result) { return !depends_on_placement(report, *result); });
  voters = voters.empty() ? results : voters;
  const auto spread = std::ranges::count_if(
      voters, [](const Result* result) { return result->chosen.config.placement != 0; });
  return 2 * spread > std::ssize(voters) ? Placement::spread : Placement::compact;
}

// Empty if nothing speaks against it.
std::string objection_to(const Result& result, Admit admit) {
  if (!is_known(result.chosen.config)) {
    return "this build does not know its config";
  }
  if (admit == Admit::all || result.verified == true) {
    return "";
  }
  return result.failed_verification() ? "it failed verification" : "it was not verified";
}

}  // namespace

const ScheduleRow* ScheduleTable::find(const Problem& problem) const {
  const ScheduleRow* found = nullptr;
  for (const ScheduleRow& row : rows) {
    if (row.result->problem.same_weight(problem) && row.m_first <= problem.product_m() &&
        problem.product_m() <= row.m_last) {
      if (row.result->problem.x_type == problem.x_type) {
        return &row;
      }
      found = found == nullptr ? &row : found;
    }
  }
  return found;
}

ScheduleTable schedule_table(const Report& report, Admit admit) {
  if (admit == Admit::verified) {
    require_one_layout_a_weight(report.results);
  }
  ScheduleTable table;
  const auto leave_out = [&table](const Result& result, const std::string& why) {
    table.notes.push_back(fmt::format("{} is left out: {}", name_of(result), why));
  };
  std::vector<const Result*> admitted;
  for (const Result& result : report.results) {
    if (const std::string why = objection_to(result, admit); why.empty()) {
      admitted.push_back(&result);
    } else {
      leave_out(result, why);
    }
  }
  // Of a sweep's points for one problem, the fastest comes first and is kept. So is decode, where a
  // few tokens give each expert one row too.
  std::ranges::stable_sort(admitted, {}, [](const Result* result) {
    return std::pair(result->point ? result->chosen.median_ns() : 0,
                     result->problem.m > 1 && result->problem.product_m() == 1);
  });
  table.placement = prevailing_placement(report, admitted);

  std::map<WeightKey, TunedWeight> weights;
  for (const Result* result : admitted) {
    const Problem& problem = result->problem;
    TunedWeight& weight = weights[problem.weight_key()];
    weight.any = weight.any == nullptr ? result : weight.any;
    if (depends_on_placement(report, *result) &&
        result->chosen.config.placement != static_cast<int>(table.placement)) {
      leave_out(*result,
                "it was timed with another placement than the others, and an engine has only one");
    } else if (const auto [same, is_new] =
                   weight.by_type[problem.x_type].emplace(problem.product_m(), result);
               !is_new) {
      leave_out(*result, name_of(*same->second) + " has the same weight, M and activations");
    } else {
      weight.main.emplace(problem.product_m(), result);
    }
  }

  std::vector<ScheduleRow> further;
  for (const auto& [key, weight] : weights) {
    std::ranges::copy(rows_of(weight.main, weight.any), std::back_inserter(table.rows));
    for (const auto& [type, results] : weight.by_type) {
      if (!std::ranges::includes(weight.main, results)) {
        std::ranges::copy_if(rows_of(results, weight.any), std::back_inserter(further),
                             &ScheduleRow::tuned);
      }
    }
  }
  table.rows.insert(table.rows.end(), further.begin(), further.end());
  return table;
}

ScheduleTable usable_schedule_table(const Report& report) {
  ScheduleTable table = schedule_table(report);
  if (table.rows.empty()) {
    throw InputError("{}: no result is verified, so there is nothing for a header or a tuning file",
                     report.origin);
  }
  return table;
}

std::optional<Config> config_from(const ScheduleRow& row, const Target& target,
                                  const Problem& problem) {
  Config config = row.result->chosen.config;
  if (!row.tuned && rvvgemm::check_layout(problem.shape(), config.layout()) == RVVGEMM_OK) {
    config = default_for_layout(target, problem, config.layout());
  }
  return try_plan(target, problem, config) ? std::optional(config) : std::nullopt;
}

}  // namespace rvvtune
