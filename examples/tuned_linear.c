/* Packs a weight of the shape of Qwen2.5-1.5B's qkv, and runs it with a tuning header's configs. */
#include <rvvgemm.h>
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

enum { N = 2048, K = 1536, PREFILL_M = 64, BF16_ONE = 0x3f80 };

static uint16_t w[N * K], x[PREFILL_M * K];
static float y[PREFILL_M * N];

/* A positive status says that the header does not apply here, and that `default` stands in. */
static void check(rvvgemm_status status, const char* what) {
  if (status != RVVGEMM_OK) {
    fprintf(stderr, "%s: %s\n", what, rvvgemm_status_string(status));
  }
  if (status < 0) {
    exit(EXIT_FAILURE);
  }
}

static void run(const rvvgemm_weight* weight, int64_t m) {
  rvvgemm_schedule schedule;
  rvvgemm_call call = {.m = m,
                       .n = N,
                       .k = K,
                       .x = x,
                       .x_type = RVVGEMM_TYPE_BF16,
                       .x_stride = K,
                       .y = y,
                       .y_type = RVVGEMM_TYPE_FP32,
                       .y_stride = N,
                       .schedule = &schedule};
  char kernel[RVVGEMM_NAME_BYTES];
  check(rvvgemm_tuned_schedule(rvvgemm_tuned_v2(), weight, m, call.x_type, &schedule), "schedule");
  check(rvvgemm_workspace_size(weight, &call, &call.workspace_bytes), "workspace");
  call.workspace = malloc(call.workspace_bytes);
  check(rvvgemm_linear(weight, &call), "linear");
  check(rvvgemm_kernel_name(weight, &call, kernel), "name");
  printf("M=%d ran %s, and the last output is %g\n", (int)m, kernel, y[m * N - 1]);
  free(call.workspace);
}

int main(void) {
  const rvvgemm_shape shape = {RVVGEMM_BF16, 0, N, K};
  const rvvgemm_source source = {w, RVVGEMM_TYPE_BF16, K, NULL, NULL};
  rvvgemm_layout layout;
  rvvgemm_weight weight;
  size_t bytes;
  for (int i = 0; i < N * K; ++i) {
    w[i] = x[i % (PREFILL_M * K)] = BF16_ONE;
  }

  check(rvvgemm_tuned_layout(rvvgemm_tuned_v2(), &shape, &layout), "layout");
  check(rvvgemm_packed_size(&shape, &layout, &bytes), "size");
  void* packed = malloc(bytes);
  check(rvvgemm_pack(&shape, &layout, &source, packed, bytes, &weight), "pack");

  run(&weight, PREFILL_M);
  run(&weight, 1);
  free(packed);
  return EXIT_SUCCESS;
}
