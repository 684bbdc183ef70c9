// What the trials of a tuning run depend on, as its journal and its report record it.
#pragma once

#include "result/points.h"
#include "workload/selection.h"

namespace rvvtune {

struct Build {
  std::string version;
  std::string id;  // the linker's hash of the program, so two builds are the same if this is
  std::string compiler;
  std::string kernel_compiler;
  std::string modelled_code = {};  // of modelled times, as is the next
  std::string llvm_mca = {};
  UnknownFields unknown = {};
};

struct SearchSettings {
  std::string strategy;
  std::uint64_t seed = 0;
  std::vector<Varied> space;

  bool operator==(const SearchSettings&) const = default;
};

// The budget is not part of it, so a run can be given more.
struct TunedRun {
  MachineRecord machine;
  Build build;
  std::vector<Job> jobs;  // only their problems and calls are recorded
  SearchSettings search = {};
  std::string peer = {};
  std::string kernel = {};  // the fingerprint of a user's tile
};

// The same for all shards of one command, on whatever machine.
std::string run_id(const std::vector<Job>& jobs, const SearchSettings& search);

template <class Io>
void fields(Io& io, Build& build);
template <class Io>
void fields(Io& io, SearchSettings& search);
template <class Io>
void fields(Io& io, TunedRun& run);

}  // namespace rvvtune
