// BF16 weights: the upper halves of FP32 values.
#include "formats/packing.h"
#include "formats/quantizing.h"

namespace rvvgemm {

extern constinit const WeightFormat kBf16{.name = "bf16",
                                          .id = RVVGEMM_BF16,
                                          .stored = RVVGEMM_TYPE_BF16,
                                          .sglang_tiling = sglang_float_tiling<4>,
                                          .pack_panel = pack_elements,
                                          .decode = decode_element,
                                          .quantize_row = round_row};

}  // namespace rvvgemm
