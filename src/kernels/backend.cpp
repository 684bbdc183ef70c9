#include "portable/backends.h"
#include "routines.h"

#if defined(RVVGEMM_HAS_RVV)
#include "rvv/backend.h"
#endif

namespace rvvgemm {

const Backend& backend([[maybe_unused]] const Target& target) {
#if defined(RVVGEMM_HAS_RVV)
  if (target.isa == Isa::rvv) {
    return rvv::kBackend;
  }
#elif defined(__x86_64__)
  if (target.isa == Isa::avx2) {
    return portable::kAvx2Backend;
  }
#endif
  return portable::kGenericBackend;
}

}  // namespace rvvgemm
