// Another library's products, as launches of a program that links it.
#pragma once

#include "models/routing.h"
#include "simulate/simulation.h"

namespace rvvtune {

// Its arguments are the dtype, M, N, K and "cold" or "warm", then the three fields of a Routing.
// Its output ends with the name of its kernel.
struct PeerProgram {
  std::string path;
  std::vector<int> only_cores;  // if it cannot run on all
};

struct PeerProduct {
  std::string dtype;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  bool cold;
  Routing routing = {};
};

// Nothing is known of its loops, so it cannot be cut into pieces. A call that is too long is traced
// on fewer rows, and if need be on fewer channels, and its cost is scaled up. Fewer tokens get
// fewer experts too, so that each keeps its rows.
class PeerCall {
 public:
  // It holds a reference to `core`, and has a thread on each of `cores`.
  PeerCall(const PeerProgram& peer, CoreModel& core, PeerProduct product, std::vector<int> cores,
           const Constants& constants);

  struct Result {
    CallCost cost;
    std::string kernel;
  };
  [[nodiscard]] Result multiply(const Constants& constants, Extent extent = kThorough) const;

  // From a shorter trace, which is enough to tell how a constant matters.
  [[nodiscard]] CallCost sketch(const Constants& constants) const;

 private:
  [[nodiscard]] Result run(std::int64_t m, std::int64_t n, const Constants& constants) const;
  [[nodiscard]] Result within(double most_instructions, const Constants& constants) const;

  Executable program_;
  CoreModel& core_;
  PeerProduct product_;
  std::vector<int> cores_;
  std::int64_t rows_a_step_;
  double instructions_ = 0;  // of the whole call, roughly
};

}  // namespace rvvtune
