#include "cpu/chip.h"

#include <sched.h>

#include <bit>
#include <cstring>

namespace rvvgemm {
namespace {

constexpr std::size_t kSetSize = 64;

bool has(CpuSet set, std::size_t member) { return member < kSetSize && (set >> member & 1U) != 0; }

// Empty if it reaches beyond the CPUs that a set holds.
CpuSet own_affinity() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  CpuSet cpus = 0;
  std::memcpy(&cpus, &allowed, sizeof cpus);  // Linux's first word
  return std::popcount(cpus) == CPU_COUNT(&allowed) ? cpus : 0;
}

std::size_t first_class(const Chip& chip, const auto& suits) {
  return static_cast<std::size_t>(
      std::find_if(chip.classes.begin(), chip.classes.end() - 1, suits) - chip.classes.begin());
}

}  // namespace

CpuSet Chip::cpus_with(Features units) const {
  CpuSet cpus = 0;
  for (const CoreClass& one : classes) {
    cpus |= one.units.has(units) ? one.cpus : 0;
  }
  return cpus;
}

bool Chip::has_units() const {
  return std::ranges::any_of(classes,
                             [](const CoreClass& one) { return one.cpus != 0 && one.has_unit(); });
}

bool Chip::has_equal_speeds() const {
  return std::ranges::all_of(classes, [this](const CoreClass& one) {
    return one.cpus == 0 || one.speed == classes[0].speed;
  });
}

std::size_t Chip::class_of_cpu(int cpu) const {
  return first_class(
      *this, [cpu](const CoreClass& one) { return has(one.cpus, static_cast<std::size_t>(cpu)); });
}

std::size_t Chip::class_of_worker(std::size_t worker) const {
  if (workers_are_known) {
    return first_class(*this, [worker](const CoreClass& one) { return has(one.workers, worker); });
  }
  const CpuSet own = cpus_with({}) == 0 ? 0 : own_affinity();
  return first_class(*this,
                     [own](const CoreClass& one) { return own != 0 && (own & ~one.cpus) == 0; });
}

Chip Chip::with_workers_on(std::span<const int> cpus) const {
  Chip chip = *this;
  chip.workers_are_known = true;
  for (CoreClass& one : chip.classes) {
    one.workers = 0;
  }
  for (std::size_t worker = 0; worker < std::min(cpus.size(), kSetSize); ++worker) {
    chip.classes[class_of_cpu(cpus[worker])].workers |= CpuSet{1} << worker;
  }
  return chip;
}

int Chip::placed_cpu(int vlen, rvvgemm_placement placement, int worker) const {
  // Spread threads take the first core of each L2 in one round, the second in the next, and so on.
  std::array<std::pair<std::array<std::uint32_t, 3>, int>, kSetSize> order{};
  std::size_t count = 0;
  for (std::uint32_t index = 0; index < kMostClasses; ++index) {
    const CoreClass& one = classes[index];
    std::uint32_t nth = 0;
    for (CpuSet left = one.vlen == vlen ? one.cpus : 0; left != 0; left &= left - 1, ++nth) {
      const std::uint32_t l2 = nth / one.caches.cores_per_l2;
      const std::uint32_t place = one.place_in_l2(nth);
      order[count++] = {placement == RVVGEMM_PLACEMENT_SPREAD ? std::array{place, index, l2}
                                                              : std::array{index, l2, place},
                        std::countr_zero(left)};
    }
  }
  std::ranges::sort(std::span(order).first(count));
  return count == 0 || worker < 0 ? -1 : order[static_cast<std::size_t>(worker) % count].second;
}

rvvgemm_placement Chip::usual_placement(int vlen) const {
  const auto shares = [vlen](const CoreClass& one) {
    return one.vlen == vlen && one.cores_per_unit > 1;
  };
  return std::ranges::any_of(classes, shares) ? RVVGEMM_PLACEMENT_SPREAD
                                              : RVVGEMM_PLACEMENT_COMPACT;
}

}  // namespace rvvgemm
