// The folder that `deploy` writes, which may hold other things of the user's.
#pragma once

#include "output/outputs.h"

namespace rvvtune {

// The files of a deployment, within its folder. `run` knows the first two by these names.
inline constexpr const char* kDeployedBackEnd = "lib/libggml-rvvgemm.so";
inline constexpr const char* kDeployedTuning = "deploy.tuning";
inline constexpr const char* kDeployedLauncher = "run";
inline constexpr const char* kDeployedReport = "report.json";

// Makes the folder, and locks it until the process ends. Throws InputError if another deploy has
// it, or if a file that deploy did not write would be replaced.
Outputs deployed_files(const std::filesystem::path& folder, const std::vector<NamedFile>& inputs,
                       bool json);

bool holds_complete_deployment(const std::filesystem::path& folder);

}  // namespace rvvtune
