// The constants of a board's profile, checked and in the form that the model uses.
#pragma once

#include "machine/board.h"
#include "replay/chip.h"
#include "simulate/issue.h"

namespace rvvtune {

// How often the threads of a call wait for each other.
struct Meetings {
  double forks = 0;  // each with its join
  double barriers = 0;
  double arrivals = 0;  // of one thread at either
};

struct Constants {
  std::size_t vlen;
  double cycles_per_ns;
  double macs_per_cycle;
  double int16_macs_per_cycle;
  double unit_macs_per_cycle;
  IssueCosts issue;
  ChipSpec chip;
  double fork_cycles;
  double barrier_cycles;
  double cycles_per_worker;

  [[nodiscard]] double cycles(const Meetings& met) const {
    return fork_cycles * met.forks + barrier_cycles * met.barriers +
           cycles_per_worker * met.arrivals;
  }
};

// Throws InputError for one that is missing or cannot be.
Constants constants_of(const Board& board);

// One assumed constant at one end of its range, and all others as they are.
struct Variation {
  std::string name;
  Constants constants;
};

std::vector<Variation> variations_of(const Board& board);

}  // namespace rvvtune
