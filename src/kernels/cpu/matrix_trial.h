// Tries the matrix unit's instruction. A core's IDs do not show whether the unit is there, since
// firmware can turn it off and a virtual machine can leave it out.
#pragma once

#include <cstdint>

#include "cpu/matrix_units.h"

namespace rvvgemm {

// Adds the product of two operands to `c`, as that unit does. Each has room for any VLEN.
using MultiplyTile = void (*)(const MatrixUnit& unit, const std::int8_t* a, const std::int8_t* b,
                              std::int32_t* c);

namespace ime {
// That, by one vmadot.
void multiply_tile(const MatrixUnit& unit, const std::int8_t* a, const std::int8_t* b,
                   std::int32_t* c);
}  // namespace ime

struct MatrixTrial {
  enum class Fault : std::uint8_t { none, no_process, illegal_instruction, wrong_sums };

  std::uint64_t passed_cpus = 0;  // none after a fault
  Fault fault = Fault::none;
  int faulty_cpu = 0;
};

// Compares `multiply` with plain arithmetic on each of `cpus` that is online and in the process's
// cpuset. It does so in a short-lived child, so the caller's signal handlers and affinity stay as
// they are, and it gets no SIGCHLD. Only riscv64 has these functions.
MatrixTrial try_matrix_unit(const MatrixUnit& unit, std::uint64_t cpus, MultiplyTile multiply);

}  // namespace rvvgemm
