/* librvvgemm: Y[M,N] = X[M,K] * W[N,K]^T + bias, on weights that are packed once.
 *
 * The library allocates nothing, keeps no state between calls and never changes affinity. Every
 * function may be called from many threads at once. One that returns an error has written nothing.
 * Results do not depend on the caller's rounding mode, which is left as it was.
 *
 * Packed weights are not a storage format: they may differ between machines and between versions of
 * the library. Store the original weights and pack them at load.
 */
#ifndef RVVGEMM_H
#define RVVGEMM_H

/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Negative: an error. Positive: a look-up gave `default`, and this is why. */
typedef int32_t rvvgemm_status;
enum {
  RVVGEMM_OK = 0,
  RVVGEMM_UNTUNED_SHAPE = 1,
  RVVGEMM_UNTUNED_MACHINE = 2,
  RVVGEMM_UNTUNED_KERNEL = 3,
  RVVGEMM_UNTUNED_PLACEMENT = 4,
  RVVGEMM_ERROR_NULL = -1,
  RVVGEMM_ERROR_DTYPE = -2,
  RVVGEMM_ERROR_SIZE = -3,
  RVVGEMM_ERROR_STRIDE = -4,
  RVVGEMM_ERROR_ALIGNMENT = -5,
  RVVGEMM_ERROR_BUFFER = -6,
  RVVGEMM_ERROR_WORKSPACE = -7,
  RVVGEMM_ERROR_WEIGHT = -8,
  RVVGEMM_ERROR_GROUP_SIZE = -9,
  RVVGEMM_ERROR_SCALE = -10,
  RVVGEMM_ERROR_PERMUTATION = -11,
  RVVGEMM_ERROR_FORMAT = -12,
  RVVGEMM_ERROR_BLOCK_N = -13,
  RVVGEMM_ERROR_METHOD = -14,
  RVVGEMM_ERROR_TILE = -15,
  RVVGEMM_ERROR_MB = -16,
  RVVGEMM_ERROR_KB = -17,
  RVVGEMM_ERROR_UNROLL = -18,
  RVVGEMM_ERROR_PREFETCH = -19,
  RVVGEMM_ERROR_THREADS = -20,
  RVVGEMM_ERROR_NAME = -21,
  RVVGEMM_ERROR_VERSION = -22,
  RVVGEMM_ERROR_BLOCKS = -23,
  RVVGEMM_ERROR_ZERO_POINT = -24,
  RVVGEMM_ERROR_QUANTIZER = -25,
  RVVGEMM_ERROR_NOT_FINITE = -26,
  RVVGEMM_ERROR_NOT_A_TUNING = -27,
  RVVGEMM_ERROR_DAMAGED_TUNING = -28,
  RVVGEMM_ERROR_ROWS = -29
};

/* What a status means, and for an error what would be valid. Never null. */
const char* rvvgemm_status_string(rvvgemm_status status);

/* ---- Weights ---- */

typedef int32_t rvvgemm_dtype;
enum {
  RVVGEMM_FP32 = 0,
  RVVGEMM_BF16 = 1,
  RVVGEMM_FP16 = 2,
  RVVGEMM_W8A8 = 3, /* int8 with a scale a channel; K is at most 131071, so int32 sums are exact */
  RVVGEMM_W4A8 = 4, /* int4 with a scale a group */
  /* All others but W4A8_ZP are GGUF's blocks, and K is a multiple of a block: 256 weights for
   * IQ4_XS and the names that end in K, and otherwise 32. */
  RVVGEMM_Q4_0 = 5,
  RVVGEMM_Q8_0 = 6,
  RVVGEMM_Q5_0 = 7,
  RVVGEMM_Q4_K = 8,
  RVVGEMM_Q6_K = 9,
  RVVGEMM_W4A8_ZP = 10, /* scale * (uint4 - zero point), with both for each group */
  RVVGEMM_Q4_1 = 11,
  RVVGEMM_Q5_1 = 12,
  RVVGEMM_Q5_K = 13,
  RVVGEMM_Q2_K = 14,
  RVVGEMM_Q3_K = 15,
  RVVGEMM_IQ4_NL = 16,
  RVVGEMM_IQ4_XS = 17,
  RVVGEMM_MXFP4 = 18
};

/* As rvvgemm-tune spells it, such as "q4_0". Null for an unknown dtype. */
const char* rvvgemm_dtype_name(rvvgemm_dtype dtype);

/* The elements of a matrix that the caller owns. */
typedef int32_t rvvgemm_type;
enum {
  RVVGEMM_TYPE_FP32 = 0,
  RVVGEMM_TYPE_BF16 = 1,
  RVVGEMM_TYPE_FP16 = 2,
  RVVGEMM_TYPE_INT8 = 3,
  RVVGEMM_TYPE_INT4 = 4,   /* two's complement, two a byte, the even k in the low nibble */
  RVVGEMM_TYPE_UINT8 = 5,  /* a quantised activation plus 128 */
  RVVGEMM_TYPE_BLOCKS = 6, /* the bytes of GGUF's blocks, as they are in the file */
  RVVGEMM_TYPE_UINT4 = 7   /* 0 to 15, two a byte, the even k in the low nibble */
};

typedef struct rvvgemm_shape {
  rvvgemm_dtype dtype;
  /* Both W4A8s: 32, 64, 128 or 256, and the last group may be short; or -1 for one group a channel.
   * Otherwise 0. */
  int32_t group_size;
  int64_t n;
  int64_t k;
} rvvgemm_shape;

typedef int32_t rvvgemm_format;
enum {
  RVVGEMM_FORMAT_PANELS = 0, /* panels of block_n channels, k-major */
  RVVGEMM_FORMAT_SGLANG = 1, /* the same, with the extra bytes of SGLang's int8 and int4 buffers */
  RVVGEMM_FORMAT_TRANSPOSED = 2 /* FP32 [K,N] without padding, SGLang's fallback */
};

/* How a weight lies in memory. It does not depend on M, so prefill and decode share it. */
typedef struct rvvgemm_layout {
  int32_t block_n; /* a multiple of 8, at most 1024 */
  rvvgemm_format format;
} rvvgemm_layout;

/* An unpacked weight. */
typedef struct rvvgemm_source {
  const void* data;    /* [N,K] */
  rvvgemm_type type;   /* the dtype's own; an FP32 weight also takes BF16 and FP16 */
  int64_t stride;      /* between rows, in elements (4-bit types and BLOCKS: in bytes) */
  const float* scales; /* W8A8: [N]. Both W4A8s: [N, groups]. All finite. */
  const int32_t*
      permutation; /* W4A8 act-order, or null: weight column k meets X[.., permutation[k]] */
} rvvgemm_source;

/* A packed weight: a description of bytes that the caller owns. Only rvvgemm_pack and
 * rvvgemm_describe make one. It may be copied; one whose fields were changed is refused. */
typedef struct rvvgemm_weight {
  rvvgemm_shape shape;
  rvvgemm_layout layout;
  const void* data;
  size_t data_bytes;
  size_t panel_stride; /* all strides here are in bytes */
  size_t group_stride;
  size_t row_stride;
  const float* scales; /* [panels, groups, block_n] */
  const int32_t* permutation;
  uint64_t seal;
  int32_t sglang_floors; /* set by SGLang's operators, whose scales of X have a lower limit */
} rvvgemm_weight;

/* Here and in rvvgemm_pack, a null layout is the one from rvvgemm_tuned_layout(NULL, ...). */
rvvgemm_status rvvgemm_packed_size(const rvvgemm_shape* shape, const rvvgemm_layout* layout,
                                   size_t* bytes);

/* Copies all of the source, scales and permutation too, into `buffer`, which must be aligned to 4
 * bytes and is fastest at 64. */
rvvgemm_status rvvgemm_pack(const rvvgemm_shape* shape, const rvvgemm_layout* layout,
                            const rvvgemm_source* source, void* buffer, size_t bytes,
                            rvvgemm_weight* weight);

/* The same for W4A8_ZP. `zero_points` is [N, groups], a byte each, from 0 to 16. */
rvvgemm_status rvvgemm_pack_with_zero_points(const rvvgemm_shape* shape,
                                             const rvvgemm_layout* layout,
                                             const rvvgemm_source* source,
                                             const uint8_t* zero_points, void* buffer, size_t bytes,
                                             rvvgemm_weight* weight);

/* Writes the rows that `weight` was packed from, in the dtype's own type, `stride` apart as in a
 * source. It is slow, and is only for floats and GGUF's blocks, which have no separate scales. */
rvvgemm_status rvvgemm_unpack(const rvvgemm_weight* weight, void* data, int64_t stride);

/* The same for `count` rows from `first`, as for looking tokens up in a tied head. */
rvvgemm_status rvvgemm_unpack_rows(const rvvgemm_weight* weight, int64_t first, int64_t count,
                                   void* data, int64_t stride);

/* Quantises FP32, BF16 or FP16 weights into the `data`, `stride` and `scales` of a source for
 * `shape`; `scales` may be null if the dtype has none. Q4_0, Q4_1, Q5_0, Q5_1 and Q8_0 come out
 * byte for byte as from ggml. W8A8 and W4A8 scale the largest magnitude of a channel or a group to
 * 127 or 7, and round to nearest even, as a float dtype does. The other dtypes have no quantiser.
 */
rvvgemm_status rvvgemm_quantize_weight(const rvvgemm_shape* shape, const rvvgemm_source* floats,
                                       void* data, int64_t stride, float* scales);

/* Describes data that something else packed, such as SGLang. `data_bytes` must be exactly what the
 * shape and layout imply. `scales` is [N] for W8A8 and [panels, groups, block_n] for W4A8. */
rvvgemm_status rvvgemm_describe(const rvvgemm_shape* shape, const rvvgemm_layout* layout,
                                const void* data, size_t data_bytes, const float* scales,
                                const int32_t* permutation, rvvgemm_weight* weight);

/* ---- Running ---- */

typedef int32_t rvvgemm_method;
enum {
  RVVGEMM_METHOD_DIRECT = 0, /* tiles read the packed weights and widen them in registers */
  RVVGEMM_METHOD_STAGED = 1, /* a block is widened once into L1, for all rows */
  RVVGEMM_METHOD_PAIRED = 2, /* one row of integers: products share an int16 before it is widened */
  RVVGEMM_METHOD_PLAIN = 3,  /* SGLang's instructions, without software pipelining */
  RVVGEMM_METHOD_SLABS = 4,  /* the channels of one tile are decoded into L1, with their scales */
  RVVGEMM_METHOD_MATRIX = 5, /* the same, on the K1's matrix unit where a worker has it */
  RVVGEMM_METHOD_WIDENING = 6, /* BF16 products that widen to FP32, with Zvfbfwma */
  RVVGEMM_METHOD_USER = 7      /* your own tile, if one was built in (rvvgemm/tile.h) */
};

/* How one call is carried out. No bit of the result depends on it, or on a row's batch, unless the
 * method is USER. */
typedef struct rvvgemm_schedule {
  rvvgemm_method method;
  int32_t tile_rows; /* the most rows in a tile */
  int32_t lmul;      /* a tile is lmul * VLEN / 32 channels wide: 2, 4 or 8 */
  int32_t mb;        /* rows that share one pass over the weights */
  int32_t kb;        /* the K tile: a multiple of 8, of a block and of a group of up to 128 */
  int32_t unroll;    /* 1, 2, 4 or 8 steps of the tile's loop */
  int32_t prefetch;  /* distance in packed rows, or in planes of GGUF's blocks; 0 is off */
  int32_t threads;   /* workers */
} rvvgemm_schedule;

typedef struct rvvgemm_call {
  int64_t m; /* may be 0 */
  int64_t n; /* n and k must be the weight's */
  int64_t k;
  const void* x;
  rvvgemm_type x_type;   /* FP32, BF16 or FP16; W8A8 also takes UINT8 */
  int64_t x_stride;      /* in elements */
  const float* x_scales; /* [M], with UINT8 only */
  void* y;               /* overlaps no other buffer */
  rvvgemm_type y_type;   /* FP32, BF16 or FP16, rounded to nearest even */
  int64_t y_stride;
  const float* bias;                /* [N], or null */
  const rvvgemm_schedule* schedule; /* null: the one from rvvgemm_tuned_schedule(NULL, ...) */
  void* workspace;                  /* any alignment, any content */
  size_t workspace_bytes;
} rvvgemm_call;

/* Reads only the sizes, types and schedule of `call`. */
rvvgemm_status rvvgemm_workspace_size(const rvvgemm_weight* weight, const rvvgemm_call* call,
                                      size_t* bytes);

/* Runs the workers on OpenMP's team, whose size it never changes; one worker bypasses OpenMP. In
 * the forked child of a process with threads, the caller runs all workers in turn. */
rvvgemm_status rvvgemm_linear(const rvvgemm_weight* weight, const rvvgemm_call* call);

/* For an engine with its own pool. With n = call->schedule->threads: run PREPARE for workers 0 to
 * n - 1, wait for all of them, then run MULTIPLY for each. All share `call` and its workspace,
 * and run on cores of the same VLEN. No thread's affinity may change during a call. */
typedef int32_t rvvgemm_stage;
enum { RVVGEMM_STAGE_PREPARE = 0, RVVGEMM_STAGE_MULTIPLY = 1 };
rvvgemm_status rvvgemm_linear_worker(const rvvgemm_weight* weight, const rvvgemm_call* call,
                                     rvvgemm_stage stage, int32_t worker);

/* One product of a list, such as an expert of a mixture. For i below m, row y_rows[i] of Y is row
 * x_rows[i] of X times the weight, plus the bias. A null map stands for 0, 1, 2 and so on. */
typedef struct rvvgemm_product {
  const rvvgemm_weight* weight;
  int64_t m; /* may be 0 */
  const int32_t* x_rows;
  const int32_t* y_rows; /* no row of Y may occur twice in a call */
  const float* bias;     /* [N], or null; that of the call is not read */
} rvvgemm_product;

typedef struct rvvgemm_products {
  const rvvgemm_product* items; /* their weights have one shape, layout and permutation */
  int64_t count;
  int64_t y_m; /* the rows of Y; those that no product names are left as they are */
} rvvgemm_products;

/* The three functions above, for a list. call->m is the rows of X, each of which is quantised once.
 * The workers share all products, and one schedule serves them all. The size of the workspace
 * follows from the count of rows in each product, and not from their maps. */
rvvgemm_status rvvgemm_multiply_workspace_size(const rvvgemm_products* products,
                                               const rvvgemm_call* call, size_t* bytes);
rvvgemm_status rvvgemm_multiply(const rvvgemm_products* products, const rvvgemm_call* call);
rvvgemm_status rvvgemm_multiply_worker(const rvvgemm_products* products, const rvvgemm_call* call,
                                       rvvgemm_stage stage, int32_t worker);

/* The kernel that this call runs, such as "rvv_bf16_staged_6x4v_u4". */
enum { RVVGEMM_NAME_BYTES = 64 };
rvvgemm_status rvvgemm_kernel_name(const rvvgemm_weight* weight, const rvvgemm_call* call,
                                   char name[RVVGEMM_NAME_BYTES]);

/* Quantises each row of X as W8A8 does inside a call, into UINT8 [M,K] and scales [M]. */
rvvgemm_status rvvgemm_quantize_rows(int64_t m, int64_t k, const void* x, rvvgemm_type x_type,
                                     int64_t x_stride, uint8_t* quantized, float* scales);

/* ---- Choosing a layout and a schedule ---- */

/* `name` is "default", the best without tuning; "sglang", SGLang's kernel; "rvv", the best without
 * matrix instructions; or "matrix", the best with them, which is "rvv" where there are none. */
rvvgemm_status rvvgemm_named_layout(const char* name, const rvvgemm_shape* shape,
                                    rvvgemm_layout* layout);
rvvgemm_status rvvgemm_named_schedule(const char* name, const rvvgemm_weight* weight, int64_t m,
                                      rvvgemm_type x_type, rvvgemm_schedule* schedule);

/* Two machines are the same when all of this is. */
typedef struct rvvgemm_machine {
  const char* core;
  int32_t vlen; /* in bits; 0 where the portable back end runs */
  int32_t cores;
} rvvgemm_machine;

rvvgemm_machine rvvgemm_this_machine(void);

/* Whose kernels run here: "rvv", "portable (AVX2)" or "portable". */
const char* rvvgemm_backend_name(void);

/* 1 if the calling thread, with its present affinity, may use a matrix unit. Otherwise 0. */
int32_t rvvgemm_thread_has_matrix_unit(void);

/* A tuning header from rvvgemm-tune defines one rvvgemm_tuning, which points at these. */
typedef struct rvvgemm_tuning_entry {
  rvvgemm_shape shape;
  rvvgemm_layout layout;
  int64_t m_first;
  int64_t m_last;
  rvvgemm_schedule schedule; /* all zero: the one that `default` has for this layout */
} rvvgemm_tuning_entry;

enum { RVVGEMM_TUNING_VERSION = 1 };
typedef struct rvvgemm_tuning {
  int32_t version;
  rvvgemm_machine machine;
  const rvvgemm_tuning_entry* entries;
  size_t count;
} rvvgemm_tuning;

/* How an engine pins its threads. The library never does. */
typedef int32_t rvvgemm_placement;
enum {
  RVVGEMM_PLACEMENT_COMPACT = 0, /* threads fill the cores of one L2 cache, then of the next */
  RVVGEMM_PLACEMENT_SPREAD = 1   /* threads take one core of each L2 cache in turn */
};

/* The CPU to pin `worker` to. It is -1 unless the library knows this chip's classes of cores,
 * which so far it does for SpacemiT's K1 and K3. On a K3 it is a CPU of the caller's own class. */
int32_t rvvgemm_placed_cpu(rvvgemm_placement placement, int32_t worker);

/* The look-ups take the address of `base`, whose version is then RVVGEMM_TUNING_VERSION_2. Copy the
 * whole struct, never `base` alone. */
enum { RVVGEMM_TUNING_VERSION_2 = 2 };
typedef struct rvvgemm_tuning_v2 {
  rvvgemm_tuning base;
  const rvvgemm_type* x_types; /* for each entry, the activations that it was tuned with */
  rvvgemm_placement placement; /* that all entries were tuned with */
} rvvgemm_tuning_v2;

/* A tuning file also says, of each weight that was raced against the engine's own kernel, who is to
 * multiply it. `base.base.version` is then RVVGEMM_TUNING_VERSION_3. */
typedef struct rvvgemm_race {
  rvvgemm_shape shape;
  int32_t leave_to_engine; /* 0 or 1 */
} rvvgemm_race;

enum { RVVGEMM_TUNING_VERSION_3 = 3 };
typedef struct rvvgemm_tuning_v3 {
  rvvgemm_tuning_v2 base;
  const rvvgemm_race* races;
  size_t race_count;
} rvvgemm_tuning_v3;

/* For tuning headers: RVVGEMM_TUNED_NAME with a suffix. */
#define RVVGEMM_PASTE_TOKENS(name, suffix) name##suffix
#define RVVGEMM_PASTE(name, suffix) RVVGEMM_PASTE_TOKENS(name, suffix)
#define RVVGEMM_TUNED_SYMBOL(suffix) RVVGEMM_PASTE(RVVGEMM_TUNED_NAME, suffix)

/* The room that rvvgemm_parse_tuning needs for this text. */
rvvgemm_status rvvgemm_parsed_tuning_size(const char* text, size_t text_bytes, size_t* bytes);

/* Reads the text of a tuning file into `buffer`, which may have any alignment. `*tuning` then
 * points into the buffer, and the text is no longer needed. A file from another machine is read
 * too, with the status RVVGEMM_UNTUNED_MACHINE. */
rvvgemm_status rvvgemm_parse_tuning(const char* text, size_t text_bytes, void* buffer, size_t bytes,
                                    const rvvgemm_tuning** tuning);

/* A null `tuning` is the one built into the library, if any. Where it does not apply, these give
 * `default` and a positive status. */
rvvgemm_status rvvgemm_tuned_layout(const rvvgemm_tuning* tuning, const rvvgemm_shape* shape,
                                    rvvgemm_layout* layout);

/* The schedule has no more threads than OpenMP's team. */
rvvgemm_status rvvgemm_tuned_schedule(const rvvgemm_tuning* tuning, const rvvgemm_weight* weight,
                                      int64_t m, rvvgemm_type x_type, rvvgemm_schedule* schedule);

/* For rvvgemm_linear_worker: it has no more than `pool_threads`, whatever OpenMP's settings are. */
rvvgemm_status rvvgemm_tuned_schedule_for_pool(const rvvgemm_tuning* tuning,
                                               const rvvgemm_weight* weight, int64_t m,
                                               rvvgemm_type x_type, int32_t pool_threads,
                                               rvvgemm_schedule* schedule);

/* How to pin threads for the tuned times to hold. With a positive status it is compact, or
 * spread on a K3's AI cores. */
rvvgemm_status rvvgemm_tuned_placement(const rvvgemm_tuning* tuning, rvvgemm_placement* placement);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming) */

#endif
