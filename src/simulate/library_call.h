// Calls of our own library, as launches of the program in guest/.
#pragma once

#include "machine/identity.h"
#include "measure/config.h"
#include "simulate/probe.h"
#include "simulate/simulation.h"

namespace rvvtune {

class LibraryCall {
 public:
  // It holds references to the first two.
  LibraryCall(const Executable& program, CoreModel& core, const Machine& machine,
              const Problem& problem, const Config& config);

  [[nodiscard]] Simulated multiply(const Constants& constants, Extent extent = kThorough) const {
    return run(probe_, constants, extent);
  }

  // Of packing the whole weight, with every load in L1.
  [[nodiscard]] double packing_cycles(const Constants& constants) const;

 private:
  [[nodiscard]] Simulated run(const Probe& probe, const Constants& constants, Extent extent) const;

  const Executable& program_;
  CoreModel& core_;
  std::vector<int> cores_;
  Probe probe_;
  std::size_t heap_bytes_;
};

}  // namespace rvvtune
