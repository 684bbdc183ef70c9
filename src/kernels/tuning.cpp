#include "tuning.h"

#include <unistd.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "layout.h"
#include "named_configs.h"
#include "plan.h"

namespace rvvgemm {
namespace {

bool same_shape(const Shape& a, const Shape& b) {
  return a.n == b.n && a.k == b.k && a.dtype == b.dtype && a.group_size == b.group_size;
}

// The first entry for `shape` that `suits`, or why there is none.
template <class Suits>
Status find_entry(const Target& target, const rvvgemm_tuning* tuning, const Shape& shape,
                  const Suits& suits, const rvvgemm_tuning_entry*& found) {
  if (tuning == nullptr) {
    return RVVGEMM_UNTUNED_SHAPE;
  }
  if (tuning->version != RVVGEMM_TUNING_VERSION) {
    return RVVGEMM_ERROR_VERSION;
  }
  if (tuning->machine.core == nullptr || (tuning->entries == nullptr && tuning->count != 0)) {
    return RVVGEMM_ERROR_NULL;
  }
  const rvvgemm_machine machine = this_machine(target);
  if (tuning->machine.vlen != machine.vlen || tuning->machine.cores != machine.cores ||
      std::string_view(tuning->machine.core) != machine.core) {
    return RVVGEMM_UNTUNED_MACHINE;
  }
  for (const rvvgemm_tuning_entry& entry : std::span(tuning->entries, tuning->count)) {
    if (same_shape(entry.shape, shape) && suits(entry)) {
      found = &entry;
      return check_layout(shape, entry.layout) == RVVGEMM_OK ? RVVGEMM_OK : RVVGEMM_UNTUNED_KERNEL;
    }
  }
  return RVVGEMM_UNTUNED_SHAPE;
}

}  // namespace

rvvgemm_machine this_machine(const Target& target) {
  static const auto cores = static_cast<std::int32_t>(sysconf(_SC_NPROCESSORS_ONLN));
  return {this_cpu().core.data(), target.rvv() ? target.vlen : 0, cores};
}

Status tuned_layout(const Target& target, const rvvgemm_tuning* tuning, const Shape& shape,
                    Layout& layout) {
  if (const Status status = check_shape(shape); status != RVVGEMM_OK) {
    return status;
  }
  const rvvgemm_tuning_entry* entry = nullptr;
  const Status status = find_entry(target, tuning, shape, [](const auto&) { return true; }, entry);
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
  Status status = find_entry(target, tuning, shape, suits, entry);
  const bool tuned = status == RVVGEMM_OK && entry->schedule.tile_rows != 0;
  if (tuned && check_schedule(target, shape, layout, x_type, entry->schedule) != RVVGEMM_OK) {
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

}  // namespace rvvgemm
