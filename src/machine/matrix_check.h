// Settles which of the tool's workers have the matrix unit.
#pragma once

#include <span>
#include <string>

#include "cpu/target.h"

namespace rvvtune {

// Has the library use an emulated unit under QEMU, and none if no allowed CPU has it. It says why
// the unit that the cores' IDs promise is not used, or else nothing. Only the first call changes
// anything, and it comes before any thread has started.
const std::string& set_up_matrix_unit();

// `target`, where worker i runs on cpus[i].
rvvgemm::Target pinned_to(rvvgemm::Target target, std::span<const int> cpus);

}  // namespace rvvtune
