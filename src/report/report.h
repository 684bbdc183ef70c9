// A report: the JSON that docs/reports.md describes, and the parts of it that the tool reads.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "measure/cost_source.h"

namespace rvvtune {

inline constexpr int kSchemaVersion = 1;

// A config and its times.
struct Timed {
  std::string kernel;
  std::optional<Config> config;  // none if this build has no words for it
  std::vector<double> samples_ns;
  double median_ns = 0;
};

struct Result {
  std::string layer;
  std::string phase;
  Problem problem;
  std::string config_name;  // "default" or "sglang" if the config is that
  Timed chosen;
  std::optional<bool> verified;
  std::optional<Timed> default_config;
  std::optional<Timed> sglang;
  std::optional<Timed> peer;
  Json json;  // all of it, with the fields that this version does not know
};

// Two machines are the same if all of this is.
struct MachineKey {
  std::string core;
  int vlen = 0;
  int cores = 0;
  std::string board_profile;  // of a modelled report, as is the next
  int model_version = 0;

  bool operator==(const MachineKey&) const = default;
};

struct Report {
  std::string origin;
  Timing timing = Timing::measured;
  MachineKey machine;
  std::vector<Result> results;
  Json json;  // without the results
};

MachineKey read_machine_key(const Field& machine);
std::string describe(const MachineKey& machine);

// Throws InputError with the place of the fault. Unknown fields are kept and ignored.
Report parse_report(Json json, const std::string& origin);
Report load_report(const std::filesystem::path& path);

Json whole_json(const Report& report);

// The result for this weight whose M is nearest, in ratio; null if there is none.
const Result* nearest_result(const Report& report, const Problem& problem);

}  // namespace rvvtune
