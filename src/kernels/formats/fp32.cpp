// FP32 weights. A 16-bit source is widened as it is packed.
#include "formats/packing.h"
#include "formats/quantizing.h"

namespace rvvgemm {

extern constinit const WeightFormat kFp32{.name = "fp32",
                                          .id = RVVGEMM_FP32,
                                          .stored = RVVGEMM_TYPE_FP32,
                                          .source_types = kFloatTypes,
                                          .takes_transposed = true,
                                          .usual_x_type = RVVGEMM_TYPE_FP32,
                                          .sglang_tiling = sglang_float_tiling<2>,
                                          .pack_panel = pack_elements,
                                          .decode = decode_element,
                                          .quantize_row = round_row};

}  // namespace rvvgemm
