// A report, which docs/reports.md describes.
#pragma once

#include "forward/pass.h"
#include "report/shard.h"
#include "result/deployment.h"
#include "result/tuned_run.h"

namespace rvvtune {

struct BoundedSearch : SearchSettings {
  std::optional<double> budget_seconds;
  std::optional<std::size_t> most_trials;

  bool operator==(const BoundedSearch&) const = default;
};

// All that a report says of its run, which a merged report keeps of each of its sources.
struct RunRecord {
  std::string command;
  std::string created;
  MachineRecord machine;
  bool interrupted = false;
  std::vector<std::string> warnings;
  std::string ggml;  // the version and the commit of the one that was raced
  std::string model;
  std::vector<std::string> notes;  // on the model
  std::string engine = "sglang";   // of a forward pass, as is the next
  bool guessed = false;
  std::optional<Shard> shard;
  std::optional<std::size_t> resumed_trials;
  std::optional<BoundedSearch> search;
  std::optional<Roofs> roofs;
  std::vector<Pass> passes;
  std::optional<Sweep> sweep;
  std::optional<KernelRecord> user_kernel;
  std::optional<Deployment> deployment;
  std::vector<RunRecord> merged_from;
  UnknownFields unknown;
};

struct Report : RunRecord {
  std::string origin = "this run";  // for errors
  Timing timing = Timing::measured;
  Build build;
  std::vector<Result> results;

  [[nodiscard]] const std::string& timing_name() const {
    return kTimingNames.at(static_cast<std::size_t>(timing));
  }
};

// Throws InputError with the place of the fault. Unknown fields are kept and ignored.
Report parse_report(const Json& json, const std::string& origin);
Report load_report(const std::filesystem::path& path);

std::string report_text(const Report& report);

// Indented, but with lists of numbers and each trial on one line.
std::string readable_json(const Json& json);

Build this_build();

// For whoever builds on the report: a sentence if its run was interrupted, and otherwise nothing.
std::optional<std::string> interruption_note(const Report& report);

// These throw InputError with the difference.
void require_same_timing(const Report& first, const Report& second, std::string_view way_out);
void require_same_machine(const Report& first, const Report& second, std::string_view way_out);

// Throws InputError if two verified results of one weight have different layouts.
void require_one_layout_a_weight(const std::vector<Result>& results);

// The result for this weight whose M is nearest, in ratio, and of a sweep's the fastest; null if
// there is none.
const Result* nearest_result(const Report& report, const Problem& problem);

}  // namespace rvvtune
