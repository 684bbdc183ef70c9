/* One tuning header twice, and another under a name of its own. */
#include "tuned.h"
/* Once more, as through two headers of a program. */
#include "tuned.h"

#define RVVGEMM_TUNED_NAME other
#include "other.h"

int main(void) {
  rvvgemm_placement first = -1;
  rvvgemm_placement second = -1;
  const int found = rvvgemm_tuned_placement(rvvgemm_tuned_v2(), &first) == RVVGEMM_OK &&
                    rvvgemm_tuned_placement(other_v2(), &second) == RVVGEMM_OK;
  return !(found && second == RVVGEMM_PLACEMENT_SPREAD && other_v2()->entries->shape.n == 8 &&
           rvvgemm_tuned_v2()->entries->shape.n == 72);
}
