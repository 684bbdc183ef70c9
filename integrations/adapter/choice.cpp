#include "adapter/choice.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <set>
#include <string_view>

#include "adapter/say.h"
#include "adapter/tuning.h"

namespace rvvgemm::adapter {
namespace {

void say_whether_tuned(const std::string& layer, const rvvgemm_shape& shape,
                       rvvgemm_status status) {
  static std::mutex mutex;
  static std::set<std::array<std::int64_t, 5>> said;
  const std::scoped_lock lock(mutex);
  if (loaded_tuning() != nullptr &&
      said.insert({shape.dtype, shape.group_size, shape.n, shape.k, status}).second) {
    say(rvvgemm_dtype_name(shape.dtype), " N=", shape.n, " K=", shape.k, ", as in ", layer, ": ",
        status == RVVGEMM_OK ? "matches the tuning" : rvvgemm_status_string(status));
  }
}

}  // namespace

const char* const kUnitName = "the matrix unit";

bool classes_are_known() {
  static const bool known = rvvgemm_placed_cpu(RVVGEMM_PLACEMENT_COMPACT, 0) >= 0;
  return known;
}

bool outruns_vendor() {
  return classes_are_known() && std::string_view(rvvgemm_this_machine().core) == "SpacemiT X60";
}

bool thread_has_unit() { return rvvgemm_thread_has_matrix_unit() != 0; }

bool could_use_unit(const rvvgemm_weight& weight, std::int64_t m, rvvgemm_type x_type) {
  rvvgemm_schedule schedule{};
  return classes_are_known() && m > 1 &&
         rvvgemm_named_schedule("matrix", &weight, m, x_type, &schedule) == RVVGEMM_OK &&
         schedule.method == RVVGEMM_METHOD_MATRIX;
}

// A token makes hundreds of calls of a few kinds, so each thread remembers its choices. Only the
// workspace of a list must be found each time.
rvvgemm_status choose(const std::string& layer, const rvvgemm_products& products, rvvgemm_call call,
                      const Workers& workers, Choice& choice) {
  thread_local std::map<std::array<std::int64_t, 11>, Choice> made;
  const rvvgemm_weight& weight = *products.items->weight;
  const rvvgemm_shape& shape = weight.shape;
  const std::int64_t m = (products.y_m + products.count / 2) / products.count;
  const bool routed = products.items->x_rows != nullptr;
  const std::int64_t sharers = std::min<std::int64_t>(products.count, workers.count);
  const std::array<std::int64_t, 11> key{shape.n,
                                         shape.k,
                                         m,
                                         shape.dtype,
                                         shape.group_size,
                                         weight.layout.block_n,
                                         weight.layout.format,
                                         call.x_type,
                                         workers.count,
                                         workers.reach_unit ? 1 : 0,
                                         routed ? sharers : 0};
  rvvgemm_schedule& schedule = choice.schedule;
  call.schedule = &schedule;
  if (const auto known = made.find(key); known != made.end()) {
    choice = known->second;
    return routed ? rvvgemm_multiply_workspace_size(&products, &call, &choice.workspace_bytes)
                  : rvvgemm_status{RVVGEMM_OK};
  }
  const rvvgemm_status tuned = rvvgemm_tuned_schedule_for_pool(
      loaded_tuning(), &weight, m, call.x_type, workers.count, &schedule);
  if (tuned < 0) {
    return tuned;
  }
  // `default` has the threads that one product can use.
  const auto threads = static_cast<std::int32_t>(std::min<std::int64_t>(
      schedule.threads * (tuned == RVVGEMM_OK ? 1 : sharers), workers.count));
  // Without the unit, a schedule for it is right but slow.
  if (schedule.method == RVVGEMM_METHOD_MATRIX && !workers.reach_unit) {
    rvvgemm_named_schedule("rvv", &weight, m, call.x_type, &schedule);
  }
  schedule.threads = threads;
  const rvvgemm_status status =
      rvvgemm_multiply_workspace_size(&products, &call, &choice.workspace_bytes);
  if (status == RVVGEMM_OK) {
    say_whether_tuned(layer, shape, tuned);
    made.emplace(key, choice);
  }
  return status;
}

}  // namespace rvvgemm::adapter
