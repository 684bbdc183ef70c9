// The constants of a board's profile, checked and in the form that the model uses.
#pragma once

#include "machine/board.h"
#include "replay/chip.h"
#include "simulate/issue.h"

namespace rvvtune {

struct Constants {
  double cycles_per_ns;
  double macs_per_cycle;
  double int16_macs_per_cycle;
  double unit_macs_per_cycle;
  IssueCosts issue;
  ChipSpec chip;
  double fork_cycles;
  double barrier_cycles;
  double cycles_per_worker;

  // To start and join a team of this size, and to hold it at `barriers` barriers.
  [[nodiscard]] double team_cycles(std::size_t team, double barriers) const {
    const double each = cycles_per_worker * static_cast<double>(team);
    return fork_cycles + each + barriers * (barrier_cycles + each);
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
