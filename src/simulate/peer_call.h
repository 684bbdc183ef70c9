// Another library's products, as launches of a program that links it.
#pragma once

#include "simulate/simulation.h"

namespace rvvtune {

// Its arguments are the dtype, M, N, K and "cold" or "warm". Its output ends with the name of its
// kernel.
struct PeerProgram {
  std::string path;
  std::vector<int> only_cores;  // if it cannot run on all
  double most_instructions;     // to trace of one call
};

struct PeerProduct {
  std::string dtype;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  bool cold;
};

// Nothing is known of its loops, so it cannot be cut into pieces. A call that is too long is traced
// on two smaller numbers of rows, with N and K as they are, and its cost grows in a straight line.
class PeerCall {
 public:
  // It holds a reference to `core`, and has a thread on each of `cores`.
  PeerCall(const PeerProgram& peer, CoreModel& core, PeerProduct product, std::vector<int> cores);

  struct Result {
    CallCost cost;
    std::string kernel;
  };
  [[nodiscard]] Result multiply(const Constants& constants, Extent extent = kThorough) const;

  // Of its fewest rows. That is enough to tell how a constant matters.
  [[nodiscard]] CallCost sketch(const Constants& constants) const;

 private:
  [[nodiscard]] Simulated run(std::int64_t m, const Constants& constants) const;

  Executable program_;
  double most_instructions_;
  CoreModel& core_;
  PeerProduct product_;
  std::vector<int> cores_;
  std::int64_t step_;
};

}  // namespace rvvtune
