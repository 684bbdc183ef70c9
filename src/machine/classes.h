// The classes of cores that a process chooses between, and how it gets onto one.
#pragma once

#include <string>
#include <vector>

#include "cpu/chip.h"
#include "input/field.h"

namespace rvvtune {

using rvvgemm::CoreClass;

std::vector<int> cpus_in(rvvgemm::CpuSet cpus);

// The calling thread's. On a chip that is not known it is a general one without CPUs.
CoreClass own_class();

// Its kind, or nothing where a process has no choice.
std::string chosen_kind();

// The classes that this machine has beside its general ones.
std::vector<CoreClass> special_classes();

// Throws InputError unless `word` names a kind of class that this process is on or can reach. It
// gives that class if the process must move there.
std::optional<CoreClass> class_to_enter(const std::string& word);

// Why this process cannot move there, or nothing.
std::string obstacle_to(const CoreClass& wanted);

// Moves the calling thread, which must be the only one. Its VLEN changes, and even the C library's
// start-up code has used vectors. So the process must start again, and do nothing else.
void enter(const CoreClass& wanted);

// For `info`.
Json classes_json(const rvvgemm::Chip& chip);

}  // namespace rvvtune
