#include "driver/tuning.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "driver/named_configs.h"
#include "driver/plan.h"

namespace rvvgemm {
namespace {

// What version 2 adds, or null.
const rvvgemm_tuning_v2* as_v2(const rvvgemm_tuning& tuning) {
  return tuning.version == RVVGEMM_TUNING_VERSION_2 || tuning.version == RVVGEMM_TUNING_VERSION_3
             ? reinterpret_cast<const rvvgemm_tuning_v2*>(&tuning)
             : nullptr;
}

// Of the entries for `shape` that `suits`, the first that was tuned with `x_type`, or else the
// first of all. The status says why there is none.
template <class Suits>
Status find_entry(const Target& target, const rvvgemm_tuning* tuning, const Shape& shape,
                  std::optional<rvvgemm_type> x_type, const Suits& suits,
                  const rvvgemm_tuning_entry*& found) {
  if (tuning == nullptr) {
    return RVVGEMM_UNTUNED_SHAPE;
  }
  if (const Status status = check_tuning(target, *tuning); status != RVVGEMM_OK) {
    return status;
  }
  const rvvgemm_tuning_v2* const v2 = as_v2(*tuning);
  bool exact = false;
  for (std::size_t i = 0; i < tuning->count && !exact; ++i) {
    if (const rvvgemm_tuning_entry& entry = tuning->entries[i];
        same_shape(entry.shape, shape) && suits(entry)) {
      exact = v2 == nullptr || !x_type || v2->x_types[i] == *x_type;
      found = exact || found == nullptr ? &entry : found;
    }
  }
  if (found == nullptr) {
    return RVVGEMM_UNTUNED_SHAPE;
  }
  return check_layout(shape, found->layout) == RVVGEMM_OK ? RVVGEMM_OK : RVVGEMM_UNTUNED_KERNEL;
}

}  // namespace

rvvgemm_machine this_machine(const Target& target) {
  static const auto cores = static_cast<std::int32_t>(sysconf(_SC_NPROCESSORS_ONLN));
  return {this_cpu().core.data(), target.rvv() ? target.vlen : 0, cores};
}

Status check_tuning(const Target& target, const rvvgemm_tuning& tuning) {
  const rvvgemm_tuning_v2* const v2 = as_v2(tuning);
  if (tuning.version != RVVGEMM_TUNING_VERSION && v2 == nullptr) {
    return RVVGEMM_ERROR_VERSION;
  }
  const bool has_arrays = tuning.entries != nullptr && (v2 == nullptr || v2->x_types != nullptr);
  if (tuning.machine.core == nullptr || (!has_arrays && tuning.count != 0)) {
    return RVVGEMM_ERROR_NULL;
  }
  const rvvgemm_machine machine = this_machine(target);
  const bool same = tuning.machine.vlen == machine.vlen && tuning.machine.cores == machine.cores &&
                    is_same_core(machine.core, tuning.machine.core);
  return same ? RVVGEMM_OK : RVVGEMM_UNTUNED_MACHINE;
}

Status tuned_layout(const Target& target, const rvvgemm_tuning* tuning, const Shape& shape,
                    Layout& layout) {
  if (const Status status = check_shape(shape); status != RVVGEMM_OK) {
    return status;
  }
  const rvvgemm_tuning_entry* entry = nullptr;
  const Status status =
      find_entry(target, tuning, shape, std::nullopt, [](const auto&) { return true; }, entry);
  if (status >= 0) {
    layout = status == RVVGEMM_OK ? entry->layout : default_layout(target, shape);
  }
  return status;
}

Status tuned_schedule(const Target& target, const rvvgemm_tuning* tuning, const Shape& shape,
                      const Layout& layout, std::int64_t m, rvvgemm_type x_type,
                      Schedule& schedule) {
  if (const Status status = check_batch(shape, m, x_type); status != RVVGEMM_OK) {
    return status;
  }
  const auto suits = [&](const rvvgemm_tuning_entry& entry) {
    return entry.layout.block_n == layout.block_n && entry.layout.format == layout.format &&
           entry.m_first <= m && m <= entry.m_last;
  };
  const rvvgemm_tuning_entry* entry = nullptr;
  Status status = find_entry(target, tuning, shape, x_type, suits, entry);
  const bool tuned = status == RVVGEMM_OK && entry->schedule.tile_rows != 0;
  if (Plan plan;
      tuned && make_plan(target, shape, layout, m, x_type, entry->schedule, plan) != RVVGEMM_OK) {
    status = RVVGEMM_UNTUNED_KERNEL;
  }
  if (tuned && status == RVVGEMM_OK) {
    schedule = entry->schedule;
    schedule.threads = std::min(schedule.threads, target.threads);
  } else if (status >= 0) {
    schedule = default_schedule(target, shape, layout, m, x_type);
  }
  return status;
}

Status tuned_placement(const Target& target, const rvvgemm_tuning* tuning,
                       rvvgemm_placement& placement) {
  const Status status = tuning == nullptr ? RVVGEMM_OK : check_tuning(target, *tuning);
  if (status < 0) {
    return status;
  }
  const rvvgemm_tuning_v2* const v2 = tuning == nullptr ? nullptr : as_v2(*tuning);
  const bool applies = status == RVVGEMM_OK && v2 != nullptr;
  placement = applies ? v2->placement : target.chip.usual_placement(target.vlen);
  return status == RVVGEMM_OK && !applies ? RVVGEMM_UNTUNED_PLACEMENT : status;
}

}  // namespace rvvgemm
