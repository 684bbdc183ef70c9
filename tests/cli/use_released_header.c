/* Looks every entry of the tuning header HEADER up, as if it were for this machine. */
#include <stdio.h>
#include <stdlib.h>

#include HEADER

static int is_found(const rvvgemm_tuning* tuning, const rvvgemm_tuning_entry* entry) {
  static char never_read[2];
  const size_t panels = (size_t)((entry->shape.n - 1) / entry->layout.block_n + 1);
  const size_t bytes = panels * (size_t)(entry->layout.block_n * entry->shape.k) * 2; /* BF16 */
  rvvgemm_layout layout;
  rvvgemm_weight weight;
  rvvgemm_schedule schedule;
  rvvgemm_status status;
  if (rvvgemm_tuned_layout(tuning, &entry->shape, &layout) != RVVGEMM_OK ||
      layout.block_n != entry->layout.block_n ||
      rvvgemm_describe(&entry->shape, &layout, never_read + (size_t)never_read % 2, bytes, NULL,
                       NULL, &weight) != RVVGEMM_OK) {
    return 0;
  }
  status = rvvgemm_tuned_schedule(tuning, &weight, entry->m_first, RVVGEMM_TYPE_BF16, &schedule);
  if (status == RVVGEMM_UNTUNED_KERNEL) { /* the portable back end lacks some of RVV's tiles */
    return tuning->machine.vlen == 0;
  }
  return status == RVVGEMM_OK && (entry->schedule.kb == 0 || (schedule.kb == entry->schedule.kb &&
                                                              schedule.mb == entry->schedule.mb));
}

int main(void) {
  rvvgemm_tuning tuning = *rvvgemm_tuned();
  tuning.machine = rvvgemm_this_machine();
  for (size_t i = 0; i < tuning.count; ++i) {
    if (!is_found(&tuning, &tuning.entries[i])) {
      printf("entry %d of %s was not found\n", (int)i, HEADER);
      return EXIT_FAILURE;
    }
  }
  return tuning.count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
