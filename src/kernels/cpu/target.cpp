#include "cpu/target.h"

#include <omp.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace rvvgemm {
namespace {

#if defined(RVVGEMM_HAS_RVV)

// From Linux's asm/hwprobe.h, which the headers of older boards lack.
constexpr long kSysRiscvHwprobe = 258;
constexpr std::int64_t kKeyImaExt0 = 4;
constexpr std::uint64_t kExtZvfh = std::uint64_t{1} << 30;
constexpr std::uint64_t kExtZvfbfwma = std::uint64_t{1} << 54;

Features listed_by_hwprobe() {
  struct {
    std::int64_t key;
    std::uint64_t value;
  } pair{kKeyImaExt0, 0};
  const std::uint64_t bits =
      syscall(kSysRiscvHwprobe, &pair, 1, 0, nullptr, 0) == 0 ? pair.value : 0;
  Features features;
  features.add((bits & kExtZvfh) != 0 ? Features{Feature::zvfh} : Features());
  features.add((bits & kExtZvfbfwma) != 0 ? Features{Feature::zvfbfwma} : Features());
  return features;
}

// RVV 0.7.1 has this instruction but not its "agnostic" bits: it sets vill and gives 0.
[[gnu::noinline]] int probe_vlen() {
  long bytes = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm volatile(".option push\n.option arch, +v\nvsetvli %0, zero, e8, m1, ta, ma\n.option pop"
               : "=r"(bytes));
  return static_cast<int>(bytes * 8);
}

// Only on a core with RVV 1.0.
int read_vlen() {
  long bytes = 0;  // NOLINT(misc-const-correctness): the assembly writes it
  asm volatile(".option push\n.option arch, +v\ncsrr %0, vlenb\n.option pop" : "=r"(bytes));
  return static_cast<int>(bytes * 8);
}

Features detect() {
  const bool lists_v = (getauxval(AT_HWCAP) & (1UL << ('v' - 'a'))) != 0;
  if (!lists_v || this_cpu().rvv == RvvVersion::v0_7_1) {
    return {};
  }
  const int vlen = probe_vlen();
  if (vlen < kMinVlen || vlen > kMaxVlen) {
    return {};
  }
  Features features = this_cpu().features;
  features.add({Feature::rvv});
  features.add(listed_by_hwprobe());
  return features;
}

#elif defined(__x86_64__)

Features detect() {
  // Clang before 19 does not know "f16c" in __builtin_cpu_supports.
  std::array<unsigned, 4> leaf{};
  __get_cpuid(1, leaf.data(), &leaf[1], &leaf[2], &leaf[3]);
  __builtin_cpu_init();
  const bool avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && (leaf[2] & bit_F16C) != 0;
  return avx2 ? Features{Feature::avx2} : Features();
}

#else

Features detect() { return {}; }

#endif

struct Found {
  Target target;
  MatrixTrial trial = {};
};

Found find_target(Features features, int vlen) {
  Found found{{features, vlen}};
  Target& target = found.target;
#if defined(RVVGEMM_HAS_RVV)
  target = target.rvv() ? on_chip(target, this_cpu().chip) : target;
  if (const MatrixUnit* const unit = unit_for(vlen); unit != nullptr && target.rvv()) {
    found.trial =
        try_matrix_unit(*unit, target.chip.cpus_with({unit->feature}), ime::multiply_tile);
    target = on_chip(target, with_unit_only_on(target.chip, found.trial.passed_cpus));
  }
#endif
  if (this_cpu().chip.cpus_with({}) == 0 && !is_emulated()) {
    target.caches = read_caches("/sys/devices/system/cpu/cpu0/cache").value_or(Caches());
  }
  return found;
}

template <int Vlen>
Found& found_for(Features features) {
  static Found found = find_target(features, Vlen);
  return found;
}

// The first thread of each VLEN finds it, and so tries the unit on its own class of cores.
Found& found_for_this_thread() {
  static const Features features = detect();
#if defined(RVVGEMM_HAS_RVV)
  switch (features.has(Feature::rvv) ? read_vlen() : 0) {
    case 128:
      return found_for<128>(features);
    case 512:
      return found_for<512>(features);
    case 1024:
      return found_for<1024>(features);
    default:
      break;
  }
#endif
  return found_for<256>(features);
}

}  // namespace

Target on_chip(Target target, const Chip& chip) {
  const MatrixUnit* const own = unit_for(target.vlen);
  const Features usable = own != nullptr && target.rvv() && !matrix_unit_is_turned_off()
                              ? Features{own->feature}
                              : Features();
  for (const MatrixUnit& unit : kMatrixUnits) {
    target.features.remove({unit.feature});
  }
  target.chip = chip;
  bool first = true;
  for (CoreClass& one : target.chip.classes) {
    one.units.keep_only(one.vlen == target.vlen ? usable : Features());
    if (one.cpus == 0 || one.vlen != target.vlen) {
      continue;
    }
    target.features.add(one.units);
    Caches& least = target.caches;
    const std::uint32_t l1d_bytes =
        std::min(one.caches.l1d_bytes, first ? UINT32_MAX : least.l1d_bytes);
    least = first || one.caches.l2_bytes < least.l2_bytes ? one.caches : least;
    least.l1d_bytes = l1d_bytes;
    first = false;
  }
  return target;
}

bool matrix_unit_is_turned_off() {
  static const bool off = [] {
    const char* const value = std::getenv("RVVGEMM_IME");
    return value != nullptr && std::string_view(value) == "0";
  }();
  return off;
}

Chip with_unit_only_on(Chip chip, CpuSet cpus) {
  for (CoreClass& one : chip.classes) {
    if ((one.cpus & cpus) == 0) {
      one.units = {};
    } else if (one.has_unit()) {
      one.cpus &= cpus;
    }
  }
  return chip;
}

const MatrixTrial& matrix_trial() { return found_for_this_thread().trial; }

void assume_chip(const Chip& chip) {
  Target& target = found_for_this_thread().target;
  target = on_chip(target, chip);
}

// QEMU calls its core "qemu". Before 8.1 it shows the host's cpuinfo, which has no ISA string.
bool is_emulated() {
#if defined(__riscv)
  return this_cpu().core.data() == std::string_view("qemu") || this_cpu().harts_with_isa == 0;
#else
  return false;
#endif
}

const CpuFacts& this_cpu() {
  static const CpuFacts facts = read_this_cpuinfo();
  return facts;
}

Target this_target() {
  Target target = found_for_this_thread().target;
  target.threads = std::min(omp_get_max_threads(), omp_get_thread_limit());
  return target;
}

bool describes_this_core([[maybe_unused]] const Target& target) {
#if defined(RVVGEMM_HAS_RVV)
  return !target.rvv() || target.vlen == read_vlen();
#else
  return true;
#endif
}

}  // namespace rvvgemm
