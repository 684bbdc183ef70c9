#include "report/merge.h"

#include <map>

#include "input/difference.h"
#include "input/record.h"
#include "report/summary.h"

namespace rvvtune {
namespace {

using RunKey = std::pair<std::string, std::size_t>;

void require_alike(const Report& first, const Report& other) {
  require_same_timing(first, other, "merge each kind apart");
  require_same_machine(first, other, "a report is of one machine");
  if (const auto difference = first_difference(json_of(first.build), json_of(other.build))) {
    throw InputError(
        "the builds differ: the build's {} is {} in {} and {} in {}; run both with one program",
        difference->path, difference->first, first.origin, difference->second, other.origin);
  }
  if (other.results.empty() && !other.shard) {
    throw InputError("{}: it has no results to merge", other.origin);
  }
}

void require_whole_runs(const std::vector<Report>& reports) {
  std::map<RunKey, std::map<std::size_t, const Report*>> runs;
  for (const Report& report : reports) {
    if (const auto& shard = report.shard) {
      const auto [known, is_new] =
          runs[{shard->run, shard->count}].try_emplace(shard->index, &report);
      if (!is_new) {
        throw InputError("{} and {} are both shard {}/{}; give one", known->second->origin,
                         report.origin, shard->index, shard->count);
      }
    }
  }
  for (const auto& [run, shards] : runs) {
    std::vector<std::string> missing;
    for (std::size_t index = 1; index <= run.second; ++index) {
      if (!shards.contains(index)) {
        missing.push_back(fmt::format("{}/{}", index, run.second));
      }
    }
    if (!missing.empty()) {
      throw InputError("missing from the run of {}: shard {}; run the same command with --shard {}",
                       shards.begin()->second->origin, joined(missing, ", "), missing.front());
    }
  }
}

// Runs in the order given, and within a sharded one, as it would have been without shards.
std::vector<Result> results_in_order(const std::vector<Report>& reports) {
  std::map<RunKey, std::size_t> first_report;
  std::multimap<std::pair<std::size_t, std::size_t>, const Result*> ordered;
  for (std::size_t i = 0; i < reports.size(); ++i) {
    const std::optional<Shard>& shard = reports[i].shard;
    const std::size_t run =
        shard ? first_report.try_emplace({shard->run, shard->count}, i).first->second : i;
    std::map<WeightKey, std::size_t> weights;
    for (const Result& result : reports[i].results) {
      const std::size_t nth =
          weights.try_emplace(result.problem.weight_key(), weights.size()).first->second;
      ordered.emplace(std::pair(run, shard ? shard->place_in_run(nth) : 0), &result);
    }
  }
  return mapped(ordered, [](const auto& entry) { return *entry.second; });
}

std::vector<Result> one_a_problem(const std::vector<Result>& results,
                                  std::vector<std::string>& warnings) {
  std::vector<Result> kept;
  for (const Result& result : results) {
    const auto earlier = std::ranges::find(kept, result.problem, &Result::problem);
    if (earlier == kept.end()) {
      kept.push_back(result);
    } else {
      warnings.push_back(
          fmt::format("{}: {} replaces {}", name_of(result), result.place, earlier->place));
      *earlier = result;
    }
  }
  return kept;
}

// What a source says otherwise than the first is dropped, and stays in `merged_from`.
void add_source(Report& merged, const Report& source) {
  merged.model = merged.model == source.model ? merged.model : "";
  merged.search = merged.search == source.search ? merged.search : std::nullopt;
  merged.resumed_trials =
      merged.resumed_trials == source.resumed_trials ? merged.resumed_trials : std::nullopt;
  if (std::optional<Roofs> earlier =
          source.roofs ? std::exchange(merged.roofs, source.roofs) : std::nullopt) {
    for (auto& [dtype, rates] : earlier->macs_per_ns) {
      merged.roofs->macs_per_ns[dtype].merge(rates);
    }
    merged.roofs->bytes_per_ns.merge(earlier->bytes_per_ns);
  }
  for (const auto texts : {&Report::notes, &Report::warnings}) {
    for (const std::string& text : source.*texts) {
      add_once(merged.*texts, text);
    }
  }
  if (source.interrupted) {
    merged.interrupted = true;
    merged.warnings.push_back(source.origin + " was interrupted, and may lack layers");
  }
  merged.merged_from.push_back(source);
}

}  // namespace

Report merge_reports(const std::vector<Report>& reports) {
  for (const Report& report : reports) {
    require_alike(reports.front(), report);
    if (report.sweep || (report.user_kernel && reports.size() > 1)) {
      throw InputError("{} is from {}, whose points cannot be joined with other results",
                       report.origin, report.user_kernel ? "--kernel" : "sweep");
    }
  }
  require_whole_runs(reports);
  const std::vector<Result> results = results_in_order(reports);
  require_one_layout_a_weight(results);

  Report merged = reports.front();
  merged.origin = "the merged report";
  merged.command = "merge";
  merged.shard.reset();
  merged.deployment.reset();  // it was of one report's tuning
  merged.merged_from.clear();
  for (const Report& report : reports) {
    add_source(merged, report);
  }
  merged.results = one_a_problem(results, merged.warnings);
  return merged;
}

}  // namespace rvvtune
