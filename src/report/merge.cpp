#include "report/merge.h"

#include <map>
#include <set>

#include "input/difference.h"
#include "report/summary.h"

namespace rvvtune {
namespace {

using RunKey = std::pair<std::string, std::size_t>;

void require_alike(const Report& first, const Report& other) {
  require_same_timing(first, other, "merge each kind apart");
  require_same_machine(first, other, "a report is of one machine");
  if (const auto difference = first_difference(first.frame.value("build", Json()),
                                               other.frame.value("build", Json()))) {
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
                       shards.begin()->second->origin, fmt::join(missing, ", "), missing.front());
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
  std::vector<Result> results;
  results.reserve(ordered.size());
  for (const auto& [place, result] : ordered) {
    results.push_back(*result);
  }
  return results;
}

Json one_a_problem(const std::vector<Result>& results, std::vector<std::string>& warnings) {
  Json kept = Json::array();
  std::map<Problem, std::pair<std::size_t, const Result*>> known;
  for (const Result& result : results) {
    auto& [index, earlier] = known.try_emplace(result.problem, kept.size(), nullptr).first->second;
    if (earlier != nullptr) {
      warnings.push_back(
          fmt::format("{}: {} replaces {}", name_of(result), result.place, earlier->place));
    }
    earlier = &result;
    kept[index] = json_of(result);
  }
  return kept;
}

// The first report's fields. What the others say otherwise is null, and stays in `merged_from`.
Json common_fields(const std::vector<Report>& reports) {
  Json json = reports.front().frame;
  Json sources = Json::array();
  Json roofs;
  std::set<std::string> notes;
  bool interrupted = false;
  for (const Report& report : reports) {
    for (const char* key : {"model", "search", "resumed_trials"}) {
      if (json.value(key, Json()) != report.frame.value(key, Json())) {
        json[key] = nullptr;
      }
    }
    if (report.roofs) {
      roofs.merge_patch(json_of(report.roofs));
    }
    notes.insert(report.notes.begin(), report.notes.end());
    interrupted = interrupted || report.interrupted;
    Json& source = sources.emplace_back(report.frame);
    for (const char* shared : {"schema_version", "timing", "build"}) {
      source.erase(shared);
    }
  }
  json.erase("deployment");  // it was of one report's tuning
  json.update({{"command", "merge"},
               {"shard", nullptr},
               {"interrupted", interrupted},
               {"notes", notes},
               {"roofs", roofs},
               {"merged_from", sources}});
  return json;
}

std::vector<std::string> warnings_of(const std::vector<Report>& reports) {
  std::vector<std::string> warnings;
  std::set<std::string> seen;
  for (const Report& report : reports) {
    for (const std::string& warning : report.warnings) {
      if (seen.insert(warning).second) {
        warnings.push_back(warning);
      }
    }
    if (report.interrupted) {
      warnings.push_back(report.origin + " was interrupted, and may lack layers");
    }
  }
  return warnings;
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

  std::vector<std::string> warnings = warnings_of(reports);
  Json kept = one_a_problem(results, warnings);
  Json json = common_fields(reports);
  json["warnings"] = warnings;
  json["results"] = std::move(kept);
  return parse_report(std::move(json), "the merged report");
}

}  // namespace rvvtune
