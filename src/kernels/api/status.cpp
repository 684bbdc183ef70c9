#include "rvvgemm.h"

const char* rvvgemm_status_string(rvvgemm_status status) {
  switch (status) {
    case RVVGEMM_OK:
      return "ok";
    case RVVGEMM_UNTUNED_SHAPE:
      return "the tuning has no entry for this weight, layout and M: using default";
    case RVVGEMM_UNTUNED_MACHINE:
      return "the tuning is for another machine: using default";
    case RVVGEMM_UNTUNED_KERNEL:
      return "the tuned kernel cannot run this call in this build: using default";
    case RVVGEMM_UNTUNED_PLACEMENT:
      return "there is no tuning of version 2, which holds the placement: using compact";
    case RVVGEMM_ERROR_NULL:
      return "a required pointer is null";
    case RVVGEMM_ERROR_DTYPE:
      return "unknown dtype, or an element type that this dtype does not take";
    case RVVGEMM_ERROR_SIZE:
      return "N and K must be 1 to 268435456 (K at most 131071 for W8A8), and M 0 to 268435456";
    case RVVGEMM_ERROR_STRIDE:
      return "a row stride must be at least the row's length and at most 268435456";
    case RVVGEMM_ERROR_ALIGNMENT:
      return "a buffer is not aligned to its element";
    case RVVGEMM_ERROR_BUFFER:
      return "the packed buffer's size does not fit this dtype, shape and layout";
    case RVVGEMM_ERROR_WORKSPACE:
      return "the workspace is smaller than rvvgemm_workspace_size says";
    case RVVGEMM_ERROR_WEIGHT:
      return "the weight was packed for another dtype, shape or layout";
    case RVVGEMM_ERROR_GROUP_SIZE:
      return "the group size must be 32, 64 or 128 for W4A8, and 0 otherwise";
    case RVVGEMM_ERROR_SCALE:
      return "quantised weights need scales that are all finite, and float weights take none";
    case RVVGEMM_ERROR_PERMUTATION:
      return "a permutation must hold each of 0 to K - 1 once, and is for W4A8 only";
    case RVVGEMM_ERROR_FORMAT:
      return "the format must be panels, sglang or, for FP32, transposed";
    case RVVGEMM_ERROR_BLOCK_N:
      return "block_n must be a multiple of 8 from 8 to 1024";
    case RVVGEMM_ERROR_METHOD:
      return "this machine has no such method for this dtype and these activations";
    case RVVGEMM_ERROR_TILE:
      return "this method has no tile of these rows and this LMUL";
    case RVVGEMM_ERROR_MB:
      return "mb must be 1 to 1024";
    case RVVGEMM_ERROR_KB:
      return "kb must be a multiple of 8 and of the group size, from 8 to 65536";
    case RVVGEMM_ERROR_UNROLL:
      return "unroll must be 1, 2, 4 or 8; the plain method ends at 4, and at 1 for W4A8";
    case RVVGEMM_ERROR_PREFETCH:
      return "prefetch must be 0 (off) to 1024, and 0 for the transposed format";
    case RVVGEMM_ERROR_THREADS:
      return "threads must be 1 to 1024, a worker below that, and a stage PREPARE or MULTIPLY";
    case RVVGEMM_ERROR_NAME:
      return "the named configs are default and sglang";
    case RVVGEMM_ERROR_VERSION:
      return "the tuning header is of a newer version than this library";
    default:
      return "unknown status";
  }
}
