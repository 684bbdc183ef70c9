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
  Given budget;
  Given simulate;
  Given output;
  bool no_verify = false;
  bool explain = false;
  bool json = false;

  void add_to(CLI::App& command, const std::string& usual_budget);
  [[nodiscard]] BenchRequest request() const;

  // Builds the user's kernel, if there is one, since the problems depend on it.
  [[nodiscard]] std::pair<std::unique_ptr<UserKernel>, Chosen> choose_work(
      const Session& session, const ConfigChoice& choice) const;

  // Prints the report and, if asked, the explanation of each result. Gives the exit status.
  [[nodiscard]] int show(const Report& report, const Outputs& outputs) const;
};

}  // namespace rvvtune
