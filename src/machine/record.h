// A machine as a report or a journal describes it. docs/report.schema.json has its fields.
#pragma once

#include "input/field.h"
#include "machine/units.h"

namespace rvvtune {

// Two machines are the same if all of this is, but for the class, which its VLEN tells.
struct MachineKey {
  std::string core;
  int vlen = 0;
  int cores = 0;
  std::string board_profile;  // of a modelled report, as is the next
  int model_version = 0;
  std::string core_class = {};  // as for --cores, on a chip where there is a choice

  bool operator==(const MachineKey& other) const;

  // What --simulate was given, without a file's folder.
  [[nodiscard]] std::string simulated_as() const {
    return board_profile.substr(0, board_profile.rfind('@'));
  }
};

std::string describe(const MachineKey& machine);

struct RunConditions {
  std::string governor;
  std::optional<double> celsius;  // at the end
  std::optional<double> hottest_celsius;
  std::optional<std::vector<double>> clock_mhz;  // the least and the most
};

// What is optional here is either not known, or was not recorded by an earlier release.
struct MachineRecord : MachineKey {
  std::string rvv;
  std::optional<bool> zvfh;
  std::optional<bool> zvfbfwma;
  UnitRecord unit;
  std::string back_end;
  std::vector<std::string> extensions;
  bool emulated = false;
  std::optional<std::size_t> l1d_bytes;
  std::optional<std::size_t> l2_bytes;
  std::optional<std::size_t> last_level_bytes;
  std::vector<std::vector<int>> clusters;
  std::optional<int> usable_threads;
  std::optional<RunConditions> conditions;  // of measured times
  UnknownFields unknown;
};

template <class Io>
void fields(Io& io, MachineRecord& machine);

}  // namespace rvvtune
