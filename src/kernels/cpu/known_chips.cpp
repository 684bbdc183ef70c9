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

// No ISA string names either unit. The A100's L1 is as in SpacemiT's manual: sysfs says 64 KiB, but
// the latency that was measured rises beyond 32.
constexpr Chip kK3{{{{.model = "X100",
                      .cpus = cpu_range(0, 8),
                      .vlen = 256,
                      .units = {Feature::ime},
                      .caches = {.l1d_bytes = 64 << 10, .l2_bytes = 4 << 20, .cores_per_l2 = 4}},
                     {.model = "A100",
                      .cpus = cpu_range(8, 8),
                      .vlen = 1024,
                      .units = {Feature::ime2},
                      .caches = {.l1d_bytes = 32 << 10, .l2_bytes = 1 << 20, .cores_per_l2 = 4},
                      .cores_per_unit = 2,
                      .kind = "ai",
                      .entry = "/proc/set_ai_thread"}}}};

constexpr std::array kChips{kK1, kK3};

}  // namespace

std::span<const Chip> known_chips() { return kChips; }

Chip emulated_chip(int vlen) {
  for (const Chip& known : kChips) {
    std::array<int, 8> cpus{};
    for (std::size_t worker = 0; worker < cpus.size(); ++worker) {
      cpus[worker] = known.placed_cpu(vlen, RVVGEMM_PLACEMENT_COMPACT, static_cast<int>(worker));
    }
    if (cpus[0] >= 0) {
      Chip chip = known.with_workers_on(cpus);
      chip.emulated = true;
      return chip;
    }
  }
  return {.workers_are_known = true, .emulated = true};
}

}  // namespace rvvgemm
