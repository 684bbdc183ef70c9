// The C entry points: null checks, then this machine's target.
#include <algorithm>

#include "driver/backends.h"
#include "driver/linear.h"
#include "driver/named_configs.h"
#include "driver/tuning.h"
#include "driver/tuning_file.h"
#include "driver/weight.h"

using namespace rvvgemm;

namespace {

template <class... Pointer>
bool any_null(const Pointer*... pointers) {
  return ((pointers == nullptr) || ...);
}

const rvvgemm_tuning* or_built_in(const rvvgemm_tuning* tuning) {
  return tuning != nullptr ? tuning : built_in_tuning();
}

Status resolve_layout(const Shape& shape, const Layout* given, Layout& layout) {
  if (given == nullptr) {
    return std::min<Status>(RVVGEMM_OK, rvvgemm_tuned_layout(nullptr, &shape, &layout));
  }
  layout = *given;
  return check_layout(shape, layout);
}

}  // namespace

const char* rvvgemm_dtype_name(rvvgemm_dtype dtype) {
  const WeightFormat* const format = find_format(dtype);
  return format != nullptr ? format->name : nullptr;
}

rvvgemm_status rvvgemm_packed_size(const rvvgemm_shape* shape, const rvvgemm_layout* layout,
                                   size_t* bytes) {
  if (any_null(shape, bytes)) {
    return RVVGEMM_ERROR_NULL;
  }
  Layout resolved{};
  const Status status = resolve_layout(*shape, layout, resolved);
  if (status == RVVGEMM_OK) {
    *bytes = geometry_of(*shape, resolved).total_bytes;
  }
  return status;
}

rvvgemm_status rvvgemm_pack(const rvvgemm_shape* shape, const rvvgemm_layout* layout,
                            const rvvgemm_source* source, void* buffer, size_t bytes,
                            rvvgemm_weight* weight) {
  return rvvgemm_pack_with_zero_points(shape, layout, source, nullptr, buffer, bytes, weight);
}

rvvgemm_status rvvgemm_pack_with_zero_points(const rvvgemm_shape* shape,
                                             const rvvgemm_layout* layout,
                                             const rvvgemm_source* source,
                                             const uint8_t* zero_points, void* buffer, size_t bytes,
                                             rvvgemm_weight* weight) {
  if (any_null(shape, source, buffer, weight)) {
    return RVVGEMM_ERROR_NULL;
  }
  Layout resolved{};
  const Status status = resolve_layout(*shape, layout, resolved);
  return status != RVVGEMM_OK ? status
                              : pack(this_target(), *shape, resolved, {*source, zero_points},
                                     buffer, bytes, *weight);
}

rvvgemm_status rvvgemm_unpack(const rvvgemm_weight* weight, void* data, int64_t stride) {
  return any_null(weight, data) ? RVVGEMM_ERROR_NULL
                                : unpack(*weight, 0, weight->shape.n, data, stride);
}

rvvgemm_status rvvgemm_unpack_rows(const rvvgemm_weight* weight, int64_t first, int64_t count,
                                   void* data, int64_t stride) {
  return any_null(weight, data) ? RVVGEMM_ERROR_NULL : unpack(*weight, first, count, data, stride);
}

rvvgemm_status rvvgemm_quantize_weight(const rvvgemm_shape* shape, const rvvgemm_source* floats,
                                       void* data, int64_t stride, float* scales) {
  return any_null(shape, floats, data) ? RVVGEMM_ERROR_NULL
                                       : quantize_weight(*shape, *floats, data, stride, scales);
}

rvvgemm_status rvvgemm_describe(const rvvgemm_shape* shape, const rvvgemm_layout* layout,
                                const void* data, size_t data_bytes, const float* scales,
                                const int32_t* permutation, rvvgemm_weight* weight) {
  if (any_null(shape, layout, data, weight)) {
    return RVVGEMM_ERROR_NULL;
  }
  return describe(this_target(), *shape, *layout, data, data_bytes, scales, permutation,
                  Scales::unchecked, *weight);
}

rvvgemm_status rvvgemm_multiply_workspace_size(const rvvgemm_products* products,
                                               const rvvgemm_call* call, size_t* bytes) {
  return any_null(products, call, bytes) ? RVVGEMM_ERROR_NULL
                                         : workspace_size(this_target(), *products, *call, *bytes);
}

rvvgemm_status rvvgemm_multiply(const rvvgemm_products* products, const rvvgemm_call* call) {
  return any_null(products, call) ? RVVGEMM_ERROR_NULL : linear(this_target(), *products, *call);
}

rvvgemm_status rvvgemm_multiply_worker(const rvvgemm_products* products, const rvvgemm_call* call,
                                       rvvgemm_stage stage, int32_t worker) {
  return any_null(products, call) ? RVVGEMM_ERROR_NULL
                                  : linear_worker(this_target(), *products, *call, stage, worker);
}

rvvgemm_status rvvgemm_workspace_size(const rvvgemm_weight* weight, const rvvgemm_call* call,
                                      size_t* bytes) {
  return rvvgemm_multiply_workspace_size(&OneProduct(weight, call).list(), call, bytes);
}

rvvgemm_status rvvgemm_linear(const rvvgemm_weight* weight, const rvvgemm_call* call) {
  return rvvgemm_multiply(&OneProduct(weight, call).list(), call);
}

rvvgemm_status rvvgemm_linear_worker(const rvvgemm_weight* weight, const rvvgemm_call* call,
                                     rvvgemm_stage stage, int32_t worker) {
  return rvvgemm_multiply_worker(&OneProduct(weight, call).list(), call, stage, worker);
}

rvvgemm_status rvvgemm_kernel_name(const rvvgemm_weight* weight, const rvvgemm_call* call,
                                   char* name) {
  if (any_null(weight, call, name)) {
    return RVVGEMM_ERROR_NULL;
  }
  Plan plan{};
  const Status status = plan_call(this_target(), OneProduct(weight, call).list(), *call, plan);
  if (status == RVVGEMM_OK) {
    std::ranges::copy(kernel_name(plan), name);
  }
  return status;
}

rvvgemm_status rvvgemm_quantize_rows(int64_t m, int64_t k, const void* x, rvvgemm_type x_type,
                                     int64_t x_stride, uint8_t* quantized, float* scales) {
  return quantize_rows(m, k, x, x_type, x_stride, {}, quantized, scales);
}

rvvgemm_status rvvgemm_named_layout(const char* name, const rvvgemm_shape* shape,
                                    rvvgemm_layout* layout) {
  if (any_null(name, shape, layout)) {
    return RVVGEMM_ERROR_NULL;
  }
  const NamedConfig* config = find_named_config(name);
  const Status status = config == nullptr ? RVVGEMM_ERROR_NAME : check_shape(*shape);
  if (status == RVVGEMM_OK) {
    *layout = config->layout(this_target(), *shape);
  }
  return status;
}

rvvgemm_status rvvgemm_named_schedule(const char* name, const rvvgemm_weight* weight, int64_t m,
                                      rvvgemm_type x_type, rvvgemm_schedule* schedule) {
  if (any_null(name, weight, schedule)) {
    return RVVGEMM_ERROR_NULL;
  }
  const NamedConfig* config = find_named_config(name);
  if (config == nullptr) {
    return RVVGEMM_ERROR_NAME;
  }
  if (!is_sealed(*weight)) {
    return RVVGEMM_ERROR_WEIGHT;
  }
  const Status status = check_batch(weight->shape, m, x_type);
  if (status == RVVGEMM_OK) {
    *schedule = config->schedule(this_target(), weight->shape, weight->layout, m, x_type);
  }
  return status;
}

rvvgemm_machine rvvgemm_this_machine(void) { return this_machine(this_target()); }

const char* rvvgemm_backend_name(void) { return backend(this_target()).name; }

int32_t rvvgemm_thread_has_matrix_unit(void) {
  const Target target = this_target();
  return target.chip.classes[target.chip.class_of_worker(0)].has_unit() ? 1 : 0;
}

int32_t rvvgemm_placed_cpu(rvvgemm_placement placement, int32_t worker) {
  return indexes(placement, kPlacementNames)
             ? this_cpu().chip.placed_cpu(this_target().vlen, placement, worker)
             : -1;
}

rvvgemm_status rvvgemm_parsed_tuning_size(const char* text, size_t text_bytes, size_t* bytes) {
  return any_null(text, bytes) ? RVVGEMM_ERROR_NULL
                               : parsed_tuning_size({text, text_bytes}, *bytes);
}

rvvgemm_status rvvgemm_parse_tuning(const char* text, size_t text_bytes, void* buffer, size_t bytes,
                                    const rvvgemm_tuning** tuning) {
  if (any_null(text, buffer, tuning)) {
    return RVVGEMM_ERROR_NULL;
  }
  const Status status = parse_tuning({text, text_bytes}, buffer, bytes, *tuning);
  return status != RVVGEMM_OK ? status : check_tuning(this_target(), **tuning);
}

rvvgemm_status rvvgemm_tuned_layout(const rvvgemm_tuning* tuning, const rvvgemm_shape* shape,
                                    rvvgemm_layout* layout) {
  return any_null(shape, layout)
             ? RVVGEMM_ERROR_NULL
             : tuned_layout(this_target(), or_built_in(tuning), *shape, *layout);
}

rvvgemm_status rvvgemm_tuned_schedule(const rvvgemm_tuning* tuning, const rvvgemm_weight* weight,
                                      int64_t m, rvvgemm_type x_type, rvvgemm_schedule* schedule) {
  return rvvgemm_tuned_schedule_for_pool(tuning, weight, m, x_type, this_target().threads,
                                         schedule);
}

rvvgemm_status rvvgemm_tuned_schedule_for_pool(const rvvgemm_tuning* tuning,
                                               const rvvgemm_weight* weight, int64_t m,
                                               rvvgemm_type x_type, int32_t pool_threads,
                                               rvvgemm_schedule* schedule) {
  if (any_null(weight, schedule)) {
    return RVVGEMM_ERROR_NULL;
  }
  if (pool_threads < 1) {
    return RVVGEMM_ERROR_THREADS;
  }
  Target target = this_target();
  target.threads = pool_threads;
  return is_sealed(*weight) ? tuned_schedule(target, or_built_in(tuning), weight->shape,
                                             weight->layout, m, x_type, *schedule)
                            : RVVGEMM_ERROR_WEIGHT;
}

rvvgemm_status rvvgemm_tuned_placement(const rvvgemm_tuning* tuning, rvvgemm_placement* placement) {
  return any_null(placement) ? RVVGEMM_ERROR_NULL
                             : tuned_placement(this_target(), or_built_in(tuning), *placement);
}
