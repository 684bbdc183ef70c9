// Tries the matrix unit's instruction. A core's IDs do not show whether the unit is there, since
// firmware can turn it off and a virtual machine can leave it out.
#pragma once

#include <cstdint>

namespace rvvgemm {

// The unit's tile of 4 x 8 x 4 is that of this VLEN alone.
inline constexpr int kMatrixVlen = 256;

// c[i][j] += the sum of a[i][k] * b[j][k], for i and j below 4 and k below 8.
using MultiplyTile = void (*)(const std::int8_t* a, const std::int8_t* b, std::int32_t* c);

namespace ime {
// That, by one vmadot.
void multiply_tile(const std::int8_t* a, const std::int8_t* b, std::int32_t* c);
}  // namespace ime

struct MatrixTrial {
  enum class Fault : std::uint8_t { none, no_process, illegal_instruction, wrong_sums };

  std::uint64_t passed_cpus = 0;  // none after a fault
  Fault fault = Fault::none;
  int faulty_cpu = 0;
};

// Runs a test vector on each of `cpus` that is online and in the process's cpuset. It does so in a
// short-lived child, so the caller's signal handlers and affinity stay as they are, and it gets no
// SIGCHLD. Only riscv64 has these functions.
MatrixTrial try_matrix_unit(std::uint64_t cpus, MultiplyTile multiply);

}  // namespace rvvgemm
