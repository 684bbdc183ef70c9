// Matches the results of two reports by problem, and decides whether the gate passes.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "compare/change.h"

namespace rvvtune {

struct GateOptions {
  std::optional<double> threshold;  // by default 5% measured and 1% modelled
  double launch_noise = 0.04;
  bool force = false;  // despite different machines
};

// One config of one problem. It points into the reports.
struct GateCase {
  const Result* result = nullptr;     // the new one, unless it vanished
  bool of_default = false;            // the `default` baseline, and not the result's own config
  const Measurement* base = nullptr;  // null if it was added
  const Measurement* now = nullptr;   // null if it vanished
  std::optional<Change> change = std::nullopt;
  Finding finding = Finding::same;

  [[nodiscard]] bool is_pair() const { return base != nullptr && now != nullptr; }
  [[nodiscard]] bool fails() const {
    return finding == Finding::slower || finding == Finding::vanished ||
           finding == Finding::unverified;
  }
  [[nodiscard]] bool judged() const { return !change || change->judged(); }
};

// Of the results' own configs, or of their `default` baselines.
struct CommonCase {
  bool of_default = false;
  std::size_t cases = 0;
  Change change;
};

struct Gate {
  Timing timing = Timing::measured;
  MachineKey machine;
  double threshold = 0;
  std::vector<GateCase> cases;
  std::vector<CommonCase> common;
  std::vector<std::string> notes;  // unless it is judged, the last says what to do

  [[nodiscard]] bool failed() const;
  [[nodiscard]] bool judged() const { return std::ranges::all_of(cases, &GateCase::judged); }
  [[nodiscard]] bool passed() const { return judged() && !failed(); }
};

// Throws InputError, with the difference, if the two cannot be compared.
Gate compare_reports(const Report& base, const Report& now, const GateOptions& options);

}  // namespace rvvtune
