/* Runs the tuned configs of one weight, and prints M, kernel, block_n and kb for each. */
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

enum { N = 72, K = 96, MOST_M = 16, BF16_ONE = 0x3f80, BF16_96 = 0x42c0 };

static uint16_t w[N * K], x[MOST_M * K], y[MOST_M * N];
static float packed[N * K], workspace[1 << 20];

static void require(int holds, const char* what) {
  if (!holds) {
    printf("%s failed\n", what);
    exit(1);
  }
}

static void run(const rvvgemm_weight* weight, int m) {
  rvvgemm_schedule schedule;
  const rvvgemm_call call = {
      m, N,    K,         x,         RVVGEMM_TYPE_BF16, K, NULL, y, RVVGEMM_TYPE_BF16,
      N, NULL, &schedule, workspace, sizeof workspace};
  char name[RVVGEMM_NAME_BYTES];
  require(
      rvvgemm_tuned_schedule(rvvgemm_tuned_v2(), weight, m, call.x_type, &schedule) == RVVGEMM_OK,
      "look-up");
  y[m * N - 1] = 0;
  require(rvvgemm_linear(weight, &call) == RVVGEMM_OK && y[m * N - 1] == BF16_96, "linear");
  require(rvvgemm_kernel_name(weight, &call, name) == RVVGEMM_OK, "name");
  printf("%d %s %d %d\n", m, name, weight->layout.block_n, schedule.kb);
}

int main(void) {
  const rvvgemm_shape shape = {RVVGEMM_BF16, 0, N, K};
  const rvvgemm_source source = {w, RVVGEMM_TYPE_BF16, K, NULL, NULL};
  rvvgemm_layout layout;
  rvvgemm_weight weight;
  for (int i = 0; i < N * K; ++i) {
    w[i] = x[i % (MOST_M * K)] = BF16_ONE;
  }
  require(rvvgemm_tuned_layout(rvvgemm_tuned_v2(), &shape, &layout) == RVVGEMM_OK, "layout");
  require(rvvgemm_pack(&shape, &layout, &source, packed, sizeof packed, &weight) == RVVGEMM_OK,
          "pack");
  run(&weight, MOST_M);
  run(&weight, 1);
  return 0;
}
