// Checks a call and runs its workers. The C API passes this machine's target; tests pass others.
#pragma once

#include "driver/plan.h"

namespace rvvgemm {

// Reads only the sizes, types and schedule of `call`.
Status plan_call(const Target& target, const Weight& weight, const rvvgemm_call& call, Plan& plan);

Status workspace_size(const Target& target, const Weight& weight, const rvvgemm_call& call,
                      std::size_t& bytes);

Status linear(const Target& target, const Weight& weight, const rvvgemm_call& call);

Status linear_worker(const Target& target, const Weight& weight, const rvvgemm_call& call,
                     rvvgemm_stage stage, std::int32_t worker);

// rvvgemm_quantize_rows, with floors.
Status quantize_rows(std::int64_t m, std::int64_t k, const void* x, rvvgemm_type x_type,
                     std::int64_t x_stride, const ScaleFloors& floors, std::uint8_t* quantized,
                     float* scales);

}  // namespace rvvgemm
