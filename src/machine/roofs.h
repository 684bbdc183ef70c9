// The most that a machine can multiply and read.
#pragma once

#include <span>

#include "machine/identity.h"
#include "machine/team.h"

namespace rvvtune {

// By thread count.
using Rates = std::map<int, double>;

struct Roofs {
  std::map<std::string, Rates> macs_per_ns;  // by dtype
  Rates bytes_per_ns;
};

// Enough bytes that the first have left every cache when the last are read.
std::size_t cold_bytes(const Topology& topology);

// Takes about `seconds`, or one pass of each probe if that is longer. A roof is the median
// pass, as a result is the median call. A dtype's roof counts its variant, whichever config runs.
Roofs measure_roofs(const Machine& machine, Team& team, std::span<const rvvgemm_dtype> dtypes,
                    std::span<const int> threads, double seconds);

template <class Io>
void fields(Io& io, Roofs& roofs) {
  io("peak_gmacs", roofs.macs_per_ns);
  io("read_gbs", roofs.bytes_per_ns);
}

}  // namespace rvvtune
