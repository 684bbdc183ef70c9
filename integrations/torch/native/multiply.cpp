#include "torch/native/multiply.h"

#include <omp.h>

#include <vector>

#include "adapter/choice.h"
#include "adapter/profile.h"
#include "torch/native/pinning.h"

namespace rvvgemm::adapter {

rvvgemm_status multiply(const std::string& layer, const rvvgemm_weight& weight, rvvgemm_call call) {
  const Clock::time_point start = is_profiling() ? Clock::now() : Clock::time_point();
  // One row never depends on its core's class, and is too short a call for three more system calls.
  std::optional<PinnedTeam> pinned;
  if (call.m > 1) {
    pinned.emplace();
  }
  const Workers workers{omp_get_max_threads(), call.m > 1 && thread_has_unit()};
  introduce_team(workers.count);
  const rvvgemm_product whole{&weight, call.m, nullptr, nullptr, call.bias};
  Choice choice{};
  if (const rvvgemm_status status = choose(layer, {&whole, 1, call.m}, call, workers, choice);
      status != RVVGEMM_OK) {
    return status;
  }
  thread_local std::vector<std::byte> workspace;
  workspace.resize(std::max(workspace.size(), choice.workspace_bytes));
  call.schedule = &choice.schedule;
  call.workspace = workspace.data();
  call.workspace_bytes = workspace.size();
  const rvvgemm_status status = rvvgemm_linear(&weight, &call);
  if (is_profiling()) {
    record_call(layer, weight, call, start);
  }
  return status;
}

}  // namespace rvvgemm::adapter
