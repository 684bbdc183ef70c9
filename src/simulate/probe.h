// One call of the library, which the host names and the program in guest/ makes.
#pragma once

#include "cpu/target.h"
#include "models/routing.h"

namespace rvvtune {

// The parts of its cost.
enum Routine : std::uint8_t { kDriver, kPrepare, kUnpack, kTiles, kFinish };
inline constexpr std::array kRoutineNames{"driver", "prepare", "unpack", "tiles", "finish"};

// It is sent as its bytes, in hexadecimal. Both sides lay it out alike.
struct Probe {
  rvvgemm::Target target;
  rvvgemm_shape shape;
  rvvgemm_layout layout;
  rvvgemm_schedule schedule;
  std::int64_t m;
  rvvgemm_type x_type;
  rvvgemm_type y_type;
  bool act_order;
  bool bias;
  bool cold;
  bool packs;  // the weight, and multiplies nothing
  Routing routing;
};

}  // namespace rvvtune
