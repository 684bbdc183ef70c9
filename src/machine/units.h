// The units that only some classes of cores have, as the tool sets them up and reports them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cpu/target.h"

namespace rvvtune {

// Has the library use emulated units under QEMU, and none that no allowed CPU has. It says why one
// that the cores' IDs promise is not used, or else nothing. Only the first call changes anything,
// and it comes before any thread has started.
const std::string& set_up_units();

// Of a class that has one.
const char* unit_name(const rvvgemm::CoreClass& owner);

// That reason as a warning.
std::string unit_warning(const std::string& fault);

// What a report says of it. Release 1 said nothing.
struct UnitRecord {
  std::optional<bool> present;
  std::optional<std::vector<int>> cpus;
  std::optional<std::vector<int>> second_cpus;  // those with the A100's unit, if there are any
};

UnitRecord unit_record(const rvvgemm::Chip& chip);

template <class Io>
void fields(Io& io, UnitRecord& unit);

}  // namespace rvvtune
