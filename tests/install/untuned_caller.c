/* Prints the kernels that the library itself picks for Qwen2.5-1.5B's qkv, at M=64 and M=1. */
#include <rvvgemm.h>
#include <stdio.h>

enum { N = 2048, K = 1536 };

static uint16_t w[N * K];
static float packed[N * K];

int main(void) {
  const rvvgemm_shape shape = {RVVGEMM_BF16, 0, N, K};
  const rvvgemm_source source = {w, RVVGEMM_TYPE_BF16, K, NULL, NULL};
  rvvgemm_weight weight;
  if (rvvgemm_pack(&shape, NULL, &source, packed, sizeof packed, &weight) != RVVGEMM_OK) {
    return 1;
  }
  for (int m = 64; m > 0; m /= 64) {
    const rvvgemm_call call = {.m = m,
                               .n = N,
                               .k = K,
                               .x_type = RVVGEMM_TYPE_BF16,
                               .x_stride = K,
                               .y_type = RVVGEMM_TYPE_BF16,
                               .y_stride = N};
    char kernel[RVVGEMM_NAME_BYTES];
    if (rvvgemm_kernel_name(&weight, &call, kernel) != RVVGEMM_OK) {
      return 1;
    }
    puts(kernel);
  }
  return 0;
}
