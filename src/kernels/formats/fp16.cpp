// IEEE half-precision weights.
#include "formats/packing.h"
#include "formats/quantizing.h"

namespace rvvgemm {

extern constinit const WeightFormat kFp16{.name = "fp16",
                                          .id = RVVGEMM_FP16,
                                          .stored = RVVGEMM_TYPE_FP16,
                                          .usual_x_type = RVVGEMM_TYPE_FP16,
                                          .sglang_tiling = sglang_float_tiling<4>,
                                          .pack_panel = pack_elements,
                                          .decode = decode_element,
                                          .quantize_row = round_row};

}  // namespace rvvgemm
