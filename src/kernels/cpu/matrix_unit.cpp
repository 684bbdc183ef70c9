#include "cpu/matrix_unit.h"

#include <sched.h>

#include <bit>
#include <cstdlib>
#include <string_view>

namespace rvvgemm {

bool MatrixUnit::serves(std::size_t worker) const {
  constexpr std::size_t kBits = 64;
  if (workers) {
    return worker < kBits && (*workers >> worker & 1U) != 0;
  }
  cpu_set_t allowed{};
  if (cpus == 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return false;
  }
  for (std::uint64_t left = cpus; left != 0; left &= left - 1) {
    CPU_CLR(static_cast<std::size_t>(std::countr_zero(left)), &allowed);
  }
  return CPU_COUNT(&allowed) == 0;
}

bool matrix_unit_is_turned_off() {
  static const bool off = [] {
    const char* const value = std::getenv("RVVGEMM_IME");
    return value != nullptr && std::string_view(value) == "0";
  }();
  return off;
}

}  // namespace rvvgemm
