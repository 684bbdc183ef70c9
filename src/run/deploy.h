// Builds the back end, tunes it, and races the engine with and without it.
#pragma once

#include "output/deployed_files.h"
#include "run/session.h"

namespace rvvtune {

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
  std::map<std::string, std::string> files;  // their contents, by their names
};

Deployed run_deploy(const DeployRequest& request, const Kit& kit);

}  // namespace rvvtune
