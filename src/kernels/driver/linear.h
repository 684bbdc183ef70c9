// Runs a call's workers.
#pragma once

#include "driver/call.h"

namespace rvvgemm {

Status linear(const Target& target, const Products& products, const rvvgemm_call& call);

Status linear_worker(const Target& target, const Products& products, const rvvgemm_call& call,
                     rvvgemm_stage stage, std::int32_t worker);

// rvvgemm_quantize_rows, with floors.
Status quantize_rows(std::int64_t m, std::int64_t k, const void* x, rvvgemm_type x_type,
                     std::int64_t x_stride, const ScaleFloors& floors, std::uint8_t* quantized,
                     float* scales);

}  // namespace rvvgemm
