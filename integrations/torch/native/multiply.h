// What the package does around a call: the tuned schedule, pinned threads and a workspace.
#pragma once

#include <rvvgemm.h>

#include <string>

namespace rvvgemm::adapter {

// Runs on the calling thread's OpenMP team. It fills in the call's schedule and workspace. `layer`
// is printable, and is for messages.
rvvgemm_status multiply(const std::string& layer, const rvvgemm_weight& weight, rvvgemm_call call);

}  // namespace rvvgemm::adapter
