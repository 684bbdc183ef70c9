#include "driver/tuning.h"

#if defined(RVVGEMM_HAS_TUNED_HEADER)
#include "built_in_header.h"
#endif

namespace rvvgemm {

const rvvgemm_tuning* built_in_tuning() {
#if defined(RVVGEMM_TUNED_ID)  // which a header of version 1 lacks
  return rvvgemm_tuned_v2();
#elif defined(RVVGEMM_HAS_TUNED_HEADER)
  return rvvgemm_tuned();
#else
  return nullptr;
#endif
}

}  // namespace rvvgemm
