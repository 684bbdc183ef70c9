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
      return "the buffer's size does not fit this dtype, shape and layout, or this tuning file";
    case RVVGEMM_ERROR_WORKSPACE:
      return "the workspace is smaller than rvvgemm_workspace_size says";
    case RVVGEMM_ERROR_WEIGHT:
      return "the weight was packed for another dtype, shape or layout, or differs in those or in "
             "its permutation from the other products' weights";
    case RVVGEMM_ERROR_GROUP_SIZE:
      return "the group size must be 32, 64, 128, 256 or -1 for W4A8, and 0 otherwise";
    case RVVGEMM_ERROR_SCALE:
      return "every scale must be finite; W8A8 and W4A8 need an array of them, and other dtypes "
             "take none";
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
      return "kb must be a multiple of 8, of a block, of a group of up to 128, and of 32 for slabs "
             "and matrix; and at most 65536";
    case RVVGEMM_ERROR_UNROLL:
      return "unroll must be 1, 2, 4 or 8; plain ends at 4, and slabs, matrix and the plain and "
             "paired kernels of grouped weights take only 1";
    case RVVGEMM_ERROR_PREFETCH:
      return "prefetch must be 0 (off) to 1024, and 0 for the transposed format";
    case RVVGEMM_ERROR_THREADS:
      return "threads must be 1 to 1024, a worker below that, and a stage PREPARE or MULTIPLY";
    case RVVGEMM_ERROR_NAME:
      return "the named configs are default, sglang, rvv and matrix";
    case RVVGEMM_ERROR_VERSION:
      return "the tuning is of a newer version than this library";
    case RVVGEMM_ERROR_BLOCKS:
      return "K must be a multiple of the weights in one of this dtype's blocks: 32 or 256";
    case RVVGEMM_ERROR_ZERO_POINT:
      return "W4A8_ZP, and no other dtype, is packed by rvvgemm_pack_with_zero_points, with zero "
             "points from 0 to 16";
    case RVVGEMM_ERROR_QUANTIZER:
      return "only FP32, BF16 and FP16 weights can be quantised, and not to W4A8_ZP or to blocks "
             "of 256";
    case RVVGEMM_ERROR_NOT_FINITE:
      return "a weight is NaN or infinite";
    case RVVGEMM_ERROR_NOT_A_TUNING:
      return "this is no tuning file; rvvgemm-tune export REPORT --format table writes one";
    case RVVGEMM_ERROR_DAMAGED_TUNING:
      return "the tuning file was cut short or changed; export it from its report again";
    case RVVGEMM_ERROR_ROWS:
      return "there must be at least one product, and each of its rows must lie within X and Y";
    default:
      return "unknown status";
  }
}
