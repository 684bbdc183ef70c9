// The options that bench and sweep share.
#pragma once

#include "cli/kernel_options.h"
#include "cli/peer_options.h"
#include "run/runs.h"

namespace rvvtune {

struct TimingOptions {
  WorkloadOptions workload;
  KernelOptions kernel;
  PeerOptions peer;
  Given config;
  Given threads;
  Given repeat;
  Seconds budget;
  Given simulate;
  Given output;
  bool no_verify = false;
  bool explain = false;
  bool json = false;

  void add_to(Command& command, const std::string& usual_budget, const char* output_help);
  [[nodiscard]] BenchRequest request() const;

  // Builds the user's kernel, if there is one, since the problems depend on it.
  [[nodiscard]] Chosen choose_work(Session& session, const ConfigChoice& choice) const;

  // Prints the report, the explanation of each result if asked, and `notes`. Gives the exit status.
  [[nodiscard]] int show(const Report& report, const Outputs& outputs,
                         const std::vector<std::string>& notes = {}) const;
};

}  // namespace rvvtune
