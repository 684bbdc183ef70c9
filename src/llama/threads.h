// Finds the threads on which an engine is fastest, for each phase.
#pragma once

#include "machine/identity.h"
#include "result/deployment.h"

namespace rvvtune {

// As llama.cpp's --cpu-mask takes it.
std::string cpu_mask_of(std::span<const int> cpus);

// The likeliest come first, and the very first is every core, not pinned. Threads are pinned only
// where cores differ or share caches in groups.
std::vector<Threading> threadings_for(const Machine& machine);

struct ThreadTrial {
  Threading threading;
  EngineRun run;  // scaled to the whole request
};

// A later trial wins only by a margin. Both phases are pinned, or neither, since a thread stays
// pinned. The side has no runs yet.
EngineSide best_threads(std::span<const ThreadTrial> trials, bool must_pin);

}  // namespace rvvtune
