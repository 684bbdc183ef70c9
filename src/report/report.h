// A report: the JSON that docs/reports.md describes, and the parts of it that the tool reads.
#pragma once

#include "forward/pass.h"
#include "report/shard.h"
#include "result/deployment.h"

namespace rvvtune {

inline constexpr int kSchemaVersion = 1;

// Two machines are the same if all of this is.
struct MachineKey {
  std::string core;
  int vlen = 0;
  int cores = 0;
  std::string board_profile;  // of a modelled report, as is the next
  int model_version = 0;

  bool operator==(const MachineKey& other) const;

  // What --simulate was given, without a file's folder.
  [[nodiscard]] std::string simulated_as() const {
    return board_profile.substr(0, board_profile.rfind('@'));
  }
};

struct Build {
  std::string version;
  std::string id;
  std::string compiler;
  std::string llvm_mca;
};

struct Report {
  std::string origin;
  std::string command;
  Timing timing = Timing::measured;
  std::string created;
  MachineKey machine;
  Build build;
  bool interrupted = false;
  std::vector<std::string> warnings;
  std::string model;
  std::vector<std::string> notes;  // on the model
  std::string engine = "sglang";   // of a forward pass, as is the next
  bool guessed = false;
  std::optional<Shard> shard;
  std::optional<Roofs> roofs;
  std::vector<Pass> passes;
  std::optional<Sweep> sweep;
  std::optional<KernelRecord> user_kernel;
  std::string ggml;  // the version and the commit of the one that was raced
  std::optional<Deployment> deployment;
  std::vector<Result> results;
  Json frame;  // all of its JSON but the results, which is what gets written

  [[nodiscard]] const std::string& timing_name() const {
    return kTimingNames.at(static_cast<std::size_t>(timing));
  }
};

MachineKey read_machine_key(const Field& machine);
std::string describe(const MachineKey& machine);

// Throws InputError with the place of the fault. Unknown fields are kept and ignored.
Report parse_report(Json json, const std::string& origin);
Report load_report(const std::filesystem::path& path);

Json whole_json(const Report& report);

std::string report_text(const Report& report);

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
