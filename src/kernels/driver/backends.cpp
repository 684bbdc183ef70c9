#include "driver/backends.h"

#include "driver/user_kernel.h"
#include "ime/routines.h"
#include "portable/backends.h"
#include "rvv/routines.h"

namespace rvvgemm {

[[gnu::weak]] std::span<const Kernel> extra_kernels() { return {}; }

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

const MatrixProbes& matrix_probes() { return ime::kProbes; }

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
  for (const std::span<const Kernel> kernels :
       {backend(target).kernels, ime::kKernels, extra_kernels()}) {
    if (const Kernel* const found = find_in(kernels); found != nullptr) {
      return found;
    }
  }
  return nullptr;
}

}  // namespace rvvgemm
