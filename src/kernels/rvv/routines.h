// What the files of the RVV back end define. They are split by the flags that they need, and so
// that they compile in parallel. None of their code may run before this_target() has found RVV.
#pragma once

#include "rvv/loops.h"

// For the rows, which every build has: a routine is null in a build for another processor.
#if defined(RVVGEMM_HAS_RVV)
#define RVV(routine) (&(routine))
#else
#define RVV(routine) nullptr
#endif

namespace rvvgemm::rvv {

extern const Backend kBackend;
extern const SharedRoutines kSharedRoutines;
extern const TileTable kF32Tiles, kBf16Tiles, kF16Tiles, kF16ConvertingTiles, kI8Tiles, kI16Tiles,
    kI8PairedTiles, kI4GroupedTiles, kI8GroupedTiles, kPlainF32Tiles, kPlainBf16Tiles,
    kPlainF16Tiles, kPlainI8Tiles, kPlainI4GroupedTiles, kBf16WideningTiles;
extern const TileTable kSlab4Tiles, kSlab4MinsTiles, kSlab5Tiles, kSlab6Tiles, kSlab8Tiles,
    kSlab8ExactTiles;
extern const TileTable kI4RowTiles, kZeroPointRowTiles, kQ40RowTiles, kQ50RowTiles, kQ80RowTiles,
    kQ40ZvfhRowTiles, kQ50ZvfhRowTiles, kQ80ZvfhRowTiles, kQ4kRowTiles, kQ6kRowTiles;

void unpack_fp32(const UnpackArgs& args);
void unpack_bf16(const UnpackArgs& args);
void unpack_fp16(const UnpackArgs& args);
void unpack_int8(const UnpackArgs& args);
void unpack_int4(const UnpackArgs& given);

void stage_q4_0(const StageArgs& args);
void stage_q5_0(const StageArgs& args);
void stage_q8_0(const StageArgs& args);
void stage_q4_k(const StageArgs& args);
void stage_q6_k(const StageArgs& args);
void stage_w4a8(const StageArgs& args);
void stage_w4a8_zp(const StageArgs& args);
void stage_w8a8(const StageArgs& args);

void unpack_zvfh(const UnpackArgs& args);
PrepareFn prepare_zvfh(Operand operand, bool quantized);
FinishFn finish_zvfh(bool integer_sums);

TransposeFn transpose_for(rvvgemm_type from, rvvgemm_type to);
bool all_finite(const float* values, std::size_t count);
bool all_finite_halves(const std::byte* upper, std::size_t stride, std::size_t count);
void compensate(const std::int8_t* panel, std::size_t k, std::size_t columns, std::int32_t* sums);

double multiply_probe(rvvgemm_dtype dtype, std::size_t rounds);
void read_probe(const std::byte* data, std::size_t bytes, std::size_t streams);

}  // namespace rvvgemm::rvv
