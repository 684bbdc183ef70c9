// What a core does, as the replay reads it. It knows nothing of kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace rvvtune {

// An address over the size of a line. It wraps at 256 GiB, far beyond any reuse.
using Line = std::uint32_t;

// A `store` is a vector's, at unit stride. All others, scalar ones too, count as strided.
enum class Access : std::uint8_t { load, store, strided_store, prefetch };

struct LineAccess {
  Line line;
  std::uint16_t instruction;  // its place in its path
  Access access;
};

// Costs are kept apart for this many parts of a program, such as its routines.
inline constexpr std::size_t kParts = 5;

// A run of instructions, if all its loads hit L1.
struct PathCost {
  double instructions = 0;
  double vector_instructions = 0;
  double pipeline_cycles = 0;  // by llvm-mca alone
  double cycles = 0;           // with loads at their cost on the board
  std::size_t part = 0;
};

// Some paths that a core runs in turn.
struct Trace {
  struct Step {
    const PathCost* path;
    std::size_t accesses_end;  // they begin where the last step's end
  };

  std::vector<Step> steps;
  std::vector<LineAccess> accesses;
};

}  // namespace rvvtune
