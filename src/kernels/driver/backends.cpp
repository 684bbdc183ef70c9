#include "driver/backends.h"

#include "driver/user_kernel.h"
#include "ime/routines.h"
#include "ime2/routines.h"
#include "portable/backends.h"
#include "rvv/routines.h"

namespace rvvgemm {

const Backend& backend(const Target& target) {
  // The one list of back ends, the best first. The last needs nothing.
  static constexpr std::array kBackends{&rvv::kBackend,
#if defined(__x86_64__)
                                        &portable::kAvx2Backend,
#endif
                                        &portable::kGenericBackend};
  return **std::ranges::find_if(
      kBackends, [&](const Backend* one) { return target.features.has(one->needs); });
}

bool has_variants(rvvgemm_method method) { return method == RVVGEMM_METHOD_MATRIX; }

const Backend& backend_with(const Target& target, rvvgemm_method method) {
  if (!has_variants(method)) {
    return backend(target);
  }
  return target.features.has(rvv::ime2::kBackend.needs) ? rvv::ime2::kBackend : rvv::ime::kBackend;
}

const Kernel* find_kernel(const Target& target, rvvgemm_dtype dtype, rvvgemm_method method,
                          rvvgemm_type x_type) {
  const auto find_in = [&](std::span<const Kernel> kernels) -> const Kernel* {
    for (const Kernel& kernel : kernels) {
      if (kernel.dtype == dtype && kernel.method == method && kernel.x_types.has(x_type) &&
          target.features.has(kernel.needs)) {
        return &kernel;
      }
    }
    return nullptr;
  };
  if (method == RVVGEMM_METHOD_USER) {
    return user_kernel() != nullptr ? find_in({user_kernel(), 1}) : nullptr;
  }
  const Backend& own = backend_with(target, method);
  return target.features.has(own.needs) ? find_in(own.kernels) : nullptr;
}

Kernel rvv_kernel_on_slabs(rvvgemm_dtype dtype, bool with_variant) {
  const Backend& own = with_variant ? rvv::ime::kBackend : rvv::kBackend;
  Kernel kernel = *std::ranges::find_if(
      own.kernels, [dtype](const Kernel& one) { return one.dtype == dtype && one.reads_slabs(); });
  kernel.needs = own.needs;
  return kernel;
}

const Variant* find_variant(const Target& target, rvvgemm_dtype dtype) {
  const Kernel* const kernel =
      find_kernel(target, dtype, RVVGEMM_METHOD_MATRIX, format_of(dtype).usual_x_type);
  return kernel != nullptr ? &kernel->variant : nullptr;
}

}  // namespace rvvgemm
