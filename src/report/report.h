// A report: the JSON that docs/reports.md describes, and the parts of it that the tool reads.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "measure/cost_source.h"
#include "measure/yardstick.h"
#include "tuner/trial.h"

namespace rvvtune {

inline constexpr int kSchemaVersion = 1;

// A config and its times.
struct Timed {
  std::string kernel;
  std::optional<Config> config;  // none if this build has no words for it
  std::vector<double> samples_ns;
  double median_ns = 0;
  std::optional<Yardstick> yardstick;
};

struct Result {
  std::string layer;
  std::string phase;
  Problem problem;
  std::string config_name;     // "default" or "sglang" if the config is that
  std::optional<int> threads;  // --threads, which is part of what those two names mean
  Timed chosen;
  std::optional<bool> verified;
  bool skipped_verification = false;
  std::optional<Timed> default_config;
  std::optional<Timed> sglang;
  std::optional<Timed> peer;
  bool peer_failed = false;  // its output was wrong, so its time means nothing
  Json json;                 // all of it, with the fields that this version does not know
  std::string place;         // for errors

  [[nodiscard]] bool failed_verification() const {
    return verified == false && !skipped_verification;
  }
  [[nodiscard]] double gflops(double ns) const { return 2 * problem.macs() / ns; }

  // Those that it has of "sglang" and "default", by name.
  [[nodiscard]] std::vector<std::pair<std::string_view, const Timed*>> baselines() const;

  // Those whose config this build has words for.
  [[nodiscard]] std::vector<Trial> trials() const;

  // Fields that few readers need are checked when they are read.
  [[nodiscard]] std::optional<Field> find(std::string_view key) const {
    return Field(json, place).find(key);
  }
  [[nodiscard]] std::vector<Field> list(std::string_view key) const {
    return Field(json, place).list(key);
  }
};

// Two machines are the same if all of this is.
struct MachineKey {
  std::string core;
  int vlen = 0;
  int cores = 0;
  std::string board_profile;  // of a modelled report, as is the next
  int model_version = 0;

  std::string former_core;  // what version 1.0 called the core, if that was something else

  bool operator==(const MachineKey& other) const;
};

struct Report {
  std::string origin;
  Timing timing = Timing::measured;
  MachineKey machine;
  std::vector<Result> results;
  Json json;  // without the results

  [[nodiscard]] Field root() const { return {json, origin}; }
  [[nodiscard]] const std::string& timing_name() const {
    return kTimingNames.at(static_cast<std::size_t>(timing));
  }

  [[nodiscard]] bool interrupted() const { return json.value("interrupted", Json()) == true; }

  // At a JSON pointer such as "/build/id"; nothing if there is no string.
  [[nodiscard]] std::optional<std::string> text_at(const char* pointer) const;
};

MachineKey read_machine_key(const Field& machine);
std::string describe(const MachineKey& machine);

// Throws InputError with the place of the fault. Unknown fields are kept and ignored.
Report parse_report(Json json, const std::string& origin);
Report load_report(const std::filesystem::path& path);

Json whole_json(const Report& report);

// For whoever builds on the report: a sentence if its run was interrupted, and otherwise nothing.
std::optional<std::string> interruption_note(const Report& report);

// These throw InputError with the difference.
void require_same_timing(const Report& first, const Report& second, std::string_view way_out);
void require_same_machine(const Report& first, const Report& second, std::string_view way_out);

// Throws InputError if two verified results of one weight have different layouts.
void require_one_layout_a_weight(const std::vector<Result>& results);

// The result for this weight whose M is nearest, in ratio; null if there is none.
const Result* nearest_result(const Report& report, const Problem& problem);

}  // namespace rvvtune
