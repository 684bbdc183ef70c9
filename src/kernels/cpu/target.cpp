#include "cpu/target.h"

#include <omp.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>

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

bool hwprobe_lists_zvfh() {
  struct {
    std::int64_t key;
    std::uint64_t value;
  } pair{kKeyImaExt0, 0};
  return syscall(kSysRiscvHwprobe, &pair, 1, 0, nullptr, 0) == 0 && (pair.value & kExtZvfh) != 0;
}

// RVV 0.7.1 has this instruction but not its "agnostic" bits: it sets vill and gives 0.
int probe_vlen() {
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

Target detect() {
  const bool lists_v = (getauxval(AT_HWCAP) & (1UL << ('v' - 'a'))) != 0;
  if (!lists_v || this_cpu().rvv == RvvVersion::v0_7_1) {
    return {};
  }
  const int vlen = probe_vlen();
  if (vlen < kMinVlen || vlen > kMaxVlen) {
    return {};
  }
  Features features = this_cpu().features;
  features.add(hwprobe_lists_zvfh() ? Features{Feature::rvv, Feature::zvfh}
                                    : Features{Feature::rvv});
  return {features, vlen};
}

#elif defined(__x86_64__)

Target detect() {
  // Clang before 19 does not know "f16c" in __builtin_cpu_supports.
  std::array<unsigned, 4> leaf{};
  __get_cpuid(1, leaf.data(), &leaf[1], &leaf[2], &leaf[3]);
  __builtin_cpu_init();
  const bool avx2 =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && (leaf[2] & bit_F16C) != 0;
  return {avx2 ? Features{Feature::avx2} : Features()};
}

#else

Target detect() { return {}; }

#endif

Target detect_with_caches() {
  Target target = detect();
  const std::optional<Caches> known = this_cpu().caches;
  if (!is_emulated()) {
    target.caches =
        known ? *known : read_caches("/sys/devices/system/cpu/cpu0/cache").value_or(Caches());
  }
  return target;
}

}  // namespace

// QEMU calls its core "qemu". Before 8.1 it shows the host's cpuinfo, which has no ISA string.
bool is_emulated() {
#if defined(__riscv)
  return this_cpu().is_called("qemu") || this_cpu().harts_with_isa == 0;
#else
  return false;
#endif
}

const CpuFacts& this_cpu() {
  static const CpuFacts facts = read_this_cpuinfo();
  return facts;
}

Target this_target() {
  static const Target detected = detect_with_caches();
  Target target = detected;
#if defined(RVVGEMM_HAS_RVV)
  target.vlen = target.rvv() ? read_vlen() : target.vlen;
#endif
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
