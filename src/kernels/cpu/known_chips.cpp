// The one table of chips. A machine is one of them if it has exactly these CPUs, with these models.
// With any other count, some cores are offline or hidden, and their numbers cannot be trusted.
#include "cpu/chip.h"

namespace rvvgemm {
namespace {

// All eight cores of a K1 have the same IDs, and most kernels do not list the matrix unit. On the
// second cluster its instruction raises SIGILL. Vendor kernels leave the caches out of sysfs.
constexpr Chip kK1{
    {{{.model = "X60", .cpus = cpu_range(0, 4), .vlen = 256, .units = {Feature::ime}},
      {.model = "X60", .cpus = cpu_range(4, 4), .vlen = 256}}}};

constexpr std::array kChips{kK1};

}  // namespace

std::span<const Chip> known_chips() { return kChips; }

Chip emulated_chip() {
  Chip chip = kK1.with_workers_on(std::array{0, 1, 2, 3, 4, 5, 6, 7});
  chip.emulated = true;
  return chip;
}

}  // namespace rvvgemm
