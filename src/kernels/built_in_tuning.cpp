#include "tuning.h"

#if defined(RVVGEMM_HAS_TUNED_HEADER)
#include "built_in_header.h"
#endif

namespace rvvgemm {

const rvvgemm_tuning* built_in_tuning() {
#if defined(RVVGEMM_HAS_TUNED_HEADER)
  return rvvgemm_tuned();
#else
  return nullptr;
#endif
}

}  // namespace rvvgemm
