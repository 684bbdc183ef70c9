#include "adapter/multiply.h"

#include <omp.h>

#include <array>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "adapter/pinning.h"
#include "adapter/profile.h"
#include "adapter/say.h"
#include "adapter/tuning.h"

namespace rvvgemm::adapter {
namespace {

struct Choice {
  rvvgemm_schedule schedule;
  std::size_t workspace_bytes;
};

void say_once(const std::string& layer, const rvvgemm_shape& shape, rvvgemm_status status) {
  static std::mutex mutex;
  static std::set<int> teams;
  static std::set<std::array<std::int64_t, 5>> outcomes;
  const std::scoped_lock lock(mutex);
  if (teams.insert(omp_get_max_threads()).second) {
    introduce_team();
  }
  if (loaded_tuning() != nullptr &&
      outcomes.insert({shape.dtype, shape.group_size, shape.n, shape.k, status}).second) {
    say(rvvgemm_dtype_name(shape.dtype), " N=", shape.n, " K=", shape.k, ", as in ", layer, ": ",
        status == RVVGEMM_OK ? "matches the tuning" : rvvgemm_status_string(status));
  }
}

// A token makes hundreds of calls of a few kinds, so each thread remembers its choices.
rvvgemm_status choose(const std::string& layer, const rvvgemm_weight& weight, rvvgemm_call call,
                      Choice& choice) {
  thread_local std::map<std::array<std::int64_t, 9>, Choice> made;
  const rvvgemm_shape& shape = weight.shape;
  const std::array<std::int64_t, 9> key{shape.n,
                                        shape.k,
                                        call.m,
                                        shape.dtype,
                                        shape.group_size,
                                        weight.layout.block_n,
                                        weight.layout.format,
                                        call.x_type,
                                        omp_get_max_threads()};
  if (const auto known = made.find(key); known != made.end()) {
    choice = known->second;
    return RVVGEMM_OK;
  }
  const rvvgemm_status tuned =
      rvvgemm_tuned_schedule(loaded_tuning(), &weight, call.m, call.x_type, &choice.schedule);
  call.schedule = &choice.schedule;
  const rvvgemm_status status =
      tuned < 0 ? tuned : rvvgemm_workspace_size(&weight, &call, &choice.workspace_bytes);
  if (status == RVVGEMM_OK) {
    say_once(layer, shape, tuned);
    made.emplace(key, choice);
  }
  return status;
}

}  // namespace

rvvgemm_status multiply(const std::string& layer, const rvvgemm_weight& weight, rvvgemm_call call) {
  const Clock::time_point start = is_profiling() ? Clock::now() : Clock::time_point();
  // One row never uses the matrix unit, and is too short a call for three more system calls.
  std::optional<PinnedTeam> pinned;
  if (call.m > 1) {
    pinned.emplace();
  }
  Choice choice{};
  if (const rvvgemm_status status = choose(layer, weight, call, choice); status != RVVGEMM_OK) {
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
