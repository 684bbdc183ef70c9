// Routines that compute nothing, but describe the memory that backend/routines.h says each one
// reads and writes. A routine's own stack is left out.
#pragma once

#include "driver/steps.h"
#include "replay/accesses.h"

namespace rvvtune {

// The parts of a call's program.
enum Routine : std::uint8_t { kPrepare, kUnpack, kTiles, kFinish };

inline constexpr std::array<const char*, kParts> kRoutineNames{"prepare", "unpack", "tiles",
                                                               "finish"};

// What a call's cycles are about proportional to, among the calls of its routine.
inline double work_of(const rvvgemm::PrepareArgs& args) { return static_cast<double>(args.k); }
inline double work_of(const rvvgemm::TileArgs& args, std::size_t rows) {
  return static_cast<double>(rows * args.k);
}
inline double work_of(const rvvgemm::StageArgs& args) { return static_cast<double>(args.k); }
double work_of(const auto& args) { return static_cast<double>(args.rows * args.columns); }

// By routine, its cycles for each unit of work_of.
using RoutineRates = std::array<double, kParts>;

const rvvgemm::Routines& describing_routines();

// While it lives, the calling thread's describing routines add their loops to `batch`.
struct Description {
  Description(const rvvgemm::Plan& planned, rvvgemm_type y_type, bool has_unit,
              const RoutineRates& cycles, Batch& loops);
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;
  ~Description();

  const rvvgemm::Plan& plan;
  std::size_t y_bytes;
  bool runs_variant;
  const RoutineRates& rates;
  Batch& batch;
};

}  // namespace rvvtune
