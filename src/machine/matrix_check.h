// Makes the matrix unit ready for the tool. No board has run the library's code for it, so the tool
// does not take it on trust.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "backend/routines.h"

namespace rvvtune {

// Runs the instruction's test vector on each of `cpus`, and says what went wrong; nothing if all is
// well. The caller's affinity is as before afterwards.
std::string matrix_unit_fault(std::span<const int> cpus, const rvvgemm::MatrixProbes& probes);

// Has the library use an emulated unit under QEMU, and no unit that has a fault, which it returns.
// Only the first call does anything, and it comes before any thread has started.
const std::string& set_up_matrix_unit();

// `target`, where worker i runs on cpus[i].
rvvgemm::Target pinned_to(rvvgemm::Target target, std::span<const int> cpus);

}  // namespace rvvtune
