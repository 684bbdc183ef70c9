// Builds the back end, tunes it, and races the engine with and without it.
#pragma once

#include "run/session.h"

namespace rvvtune {

// The files of a deployment, within its folder. `run` knows the first two by these names.
inline constexpr const char* kDeployedBackEnd = "lib/libggml-rvvgemm.so";
inline constexpr const char* kDeployedTuning = "deploy.tuning";
inline constexpr const char* kDeployedLauncher = "run";
inline constexpr const char* kDeployedReport = "report.json";

struct DeployRequest {
  std::string model_file;
  Chosen chosen;
  Tokens tokens;
  double budget_seconds;
  Installation llama;
  // It is laid out as a deployment. A run that finds an interrupted one's work there carries on.
  std::filesystem::path work;
};

struct Deployed {
  Report report;
  std::map<std::string, std::string> files;  // their contents, by the names above
};

Deployed run_deploy(const DeployRequest& request, const Kit& kit);

}  // namespace rvvtune
