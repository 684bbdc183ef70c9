// What the files of the RVV back end define. They are split by the flags that they need, and so
// that they compile in parallel. None of their code may run before this_target() has found RVV.
#pragma once

#include "rvv/loops.h"

namespace rvvgemm::rvv {

extern const Backend kBackend;
extern const SharedRoutines kSharedRoutines;
extern const TileTable kF32Tiles, kBf16Tiles, kF16Tiles, kI8Tiles, kI16Tiles, kI8PairedTiles,
    kI4GroupedTiles, kI8GroupedTiles, kPlainF32Tiles, kPlainBf16Tiles, kPlainF16Tiles,
    kPlainI8Tiles, kPlainI4GroupedTiles;

void unpack_fp32(const UnpackArgs& args);
void unpack_bf16(const UnpackArgs& args);
void unpack_fp16(const UnpackArgs& args);
void unpack_int8(const UnpackArgs& args);
void unpack_int4(const UnpackArgs& given);

void unpack_zvfh(const UnpackArgs& args);
PrepareFn prepare_zvfh(Operand operand, bool quantized);
FinishFn finish_zvfh(bool integer_sums);

TransposeFn transpose_for(rvvgemm_type from, rvvgemm_type to);
bool all_finite(const float* values, std::size_t count);
void compensate(const std::int8_t* panel, std::size_t k, std::size_t columns, std::int32_t* sums);

double multiply_probe(rvvgemm_dtype dtype, std::size_t rounds);
void read_probe(const std::byte* data, std::size_t bytes, std::size_t streams);

}  // namespace rvvgemm::rvv
