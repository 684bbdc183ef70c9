#include "driver/call.h"

#include "driver/named_configs.h"
#include "driver/tuning.h"
#include "driver/weight.h"

namespace rvvgemm {
namespace {

// X is prepared once for them all, so they must agree in whatever that depends on.
bool are_alike(const Weight& one, const Weight& other) {
  const auto order = [](const Weight& weight) {
    return std::span(weight.permutation,
                     weight.permutation == nullptr ? 0 : static_cast<std::size_t>(weight.shape.k));
  };
  return same_shape(one.shape, other.shape) && one.layout.block_n == other.layout.block_n &&
         one.layout.format == other.layout.format && std::ranges::equal(order(one), order(other));
}

Status check_weights(const Products& products, const rvvgemm_call& call) {
  if (products.count < 1 || products.count > kMaxSize) {
    return RVVGEMM_ERROR_ROWS;
  }
  if (products.items == nullptr) {
    return RVVGEMM_ERROR_NULL;
  }
  const Weight* const first = products.items->weight;
  for (const Product& product : items_of(products)) {
    if (product.weight == nullptr) {
      return RVVGEMM_ERROR_NULL;
    }
    if (!is_sealed(*product.weight) ||
        (product.weight != first && !are_alike(*product.weight, *first))) {
      return RVVGEMM_ERROR_WEIGHT;
    }
    if (product.m < 0 || product.m > kMaxSize) {
      return RVVGEMM_ERROR_SIZE;
    }
  }
  return call.n == first->shape.n && call.k == first->shape.k ? RVVGEMM_OK : RVVGEMM_ERROR_WEIGHT;
}

// That for the mean rows of the products that have any. A tuning has its own count of threads, and
// `default` as many as all products together can use.
Status usual_schedule(const Target& target, const Products& products, rvvgemm_type x_type,
                      Schedule& schedule) {
  std::int64_t rows = 0;
  std::int64_t busy = 0;
  for (const Product& product : items_of(products)) {
    rows += product.m;
    busy += product.m != 0 ? 1 : 0;
  }
  busy = std::max<std::int64_t>(busy, 1);
  const Weight& weight = *products.items->weight;
  const Status status = tuned_schedule(target, built_in_tuning(), weight.shape, weight.layout,
                                       (rows + busy / 2) / busy, x_type, schedule);
  if (status > RVVGEMM_OK) {
    schedule.threads = threads_for_list(target, schedule.threads, busy);
  }
  return std::min<Status>(status, RVVGEMM_OK);
}

bool is_within(const std::int32_t* rows, std::int64_t count, std::int64_t end) {
  return rows == nullptr ? count <= end : std::all_of(rows, rows + count, [end](std::int32_t row) {
    return row >= 0 && row < end;
  });
}

Status check_buffers(const Plan& plan, const Products& products, const rvvgemm_call& call) {
  const bool needs_scales = call.x_type == RVVGEMM_TYPE_UINT8;
  if (call.x == nullptr || call.y == nullptr || (needs_scales && call.x_scales == nullptr)) {
    return RVVGEMM_ERROR_NULL;
  }
  if (call.x_stride < call.k || call.x_stride > kMaxSize || call.y_stride < call.n ||
      call.y_stride > kMaxSize) {
    return RVVGEMM_ERROR_STRIDE;
  }
  if (!aligned(call.x, type_info(call.x_type).bytes) ||
      !aligned(call.y, type_info(call.y_type).bytes) || !aligned(call.x_scales, sizeof(float))) {
    return RVVGEMM_ERROR_ALIGNMENT;
  }
  for (const Product& product : items_of(products)) {
    if (product.weight->data == nullptr) {
      return RVVGEMM_ERROR_NULL;
    }
    if (!aligned(product.bias, 4) || !aligned(product.x_rows, 4) || !aligned(product.y_rows, 4)) {
      return RVVGEMM_ERROR_ALIGNMENT;
    }
    if (!is_within(product.x_rows, product.m, call.m) ||
        !is_within(product.y_rows, product.m, products.y_m)) {
      return RVVGEMM_ERROR_ROWS;
    }
  }
  const bool enough = call.workspace != nullptr && call.workspace_bytes >= plan.workspace_bytes;
  return enough ? RVVGEMM_OK : RVVGEMM_ERROR_WORKSPACE;
}

}  // namespace

Status plan_call(const Target& target, const Products& products, const rvvgemm_call& call,
                 Plan& plan) {
  if (const Status status = check_weights(products, call); status != RVVGEMM_OK) {
    return status;
  }
  if (!kFloatTypes.has(call.y_type)) {
    return RVVGEMM_ERROR_DTYPE;
  }
  Schedule schedule{};
  if (call.schedule != nullptr) {
    schedule = *call.schedule;
  } else if (const Status status = usual_schedule(target, products, call.x_type, schedule);
             status != RVVGEMM_OK) {
    return status;
  }
  const Product& first = *products.items;
  const bool takes_all = products.count == 1 && first.x_rows == nullptr && first.m == call.m;
  return make_plan(target, first.weight->shape, first.weight->layout, call.m, call.x_type, schedule,
                   plan, takes_all ? std::span<const Product>() : items_of(products));
}

Status workspace_size(const Target& target, const Products& products, const rvvgemm_call& call,
                      std::size_t& bytes) {
  // `default` follows the class of the caller's core, which may change before the call.
  const bool any_class = call.schedule == nullptr && target.chip.has_units();
  std::size_t most = 0;
  for (std::size_t own = any_class ? 0 : Chip::kNoClass; own <= Chip::kNoClass; ++own) {
    Target pinned = target;
    pinned.chip = target.chip.with_workers_on({});
    pinned.chip.classes[own].workers = 1;
    Plan plan{};
    if (const Status status = plan_call(pinned, products, call, plan); status != RVVGEMM_OK) {
      return status;
    }
    most = std::max(most, plan.workspace_bytes);
  }
  bytes = most;
  return RVVGEMM_OK;
}

Status check_call(const Target& target, const Products& products, const rvvgemm_call& call,
                  Plan& plan) {
  const Status status = plan_call(target, products, call, plan);
  return status != RVVGEMM_OK || plan.units() == 0 ? status : check_buffers(plan, products, call);
}

}  // namespace rvvgemm
