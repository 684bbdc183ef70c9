#include "machine/matrix_check.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>

#include <csetjmp>
#include <csignal>

#include "driver/backends.h"
#include "emulate/vmadot.h"
#include "machine/topology.h"

namespace rvvtune {
namespace {

using Sums = std::array<std::int32_t, 16>;

sigjmp_buf before_trial;

void on_refusal(int /*signal*/, siginfo_t* /*cause*/, void* context) {
  if (!emulate_vmadot(context)) {
    siglongjmp(before_trial, 1);
  }
}

// Row i of A is (i + 1, 1, 0, ..) and row j of B is (16, j + 1, 0, ..), as in the trial on a K1 in
// ucb-bar/ModelBlaster. The second product is of extremes, at the last k, and adds to the first.
std::string fault_on_this_cpu(const rvvgemm::MatrixProbes& probes) {
  if (sigsetjmp(before_trial, 1) != 0) {
    return "raised SIGILL";
  }
  std::array<std::int8_t, 32> a{};
  std::array<std::int8_t, 32> b{};
  Sums sums{};
  Sums expected{17, 18, 19, 20, 33, 34, 35, 36, 49, 50, 51, 52, 65, 66, 67, 68};
  for (std::size_t row = 0; row < 4; ++row) {
    a[8 * row] = b[8 * row + 1] = static_cast<std::int8_t>(row + 1);
    a[8 * row + 1] = 1;
    b[8 * row] = 16;
  }
  probes.multiply_once(a.data(), b.data(), sums.data());
  if (sums == expected) {
    a = b = {};
    a.back() = -127;
    b.back() = -128;
    expected.back() += 127 * 128;
    probes.multiply_once(a.data(), b.data(), sums.data());
  }
  return sums == expected ? ""
                          : fmt::format("gave {} in place of {}", fmt::join(sums, " "),
                                        fmt::join(expected, " "));
}

std::string set_up_once() {
  if (rvvgemm::is_emulated()) {
    constexpr std::uint64_t kAsOnK1 = 0b1111;
    rvvgemm::assume_matrix_unit({.cpus = kAsOnK1, .workers = kAsOnK1, .emulated = true});
  }
  const rvvgemm::MatrixUnit unit = rvvgemm::this_target().matrix;
  if (unit.emulated) {
    start_emulating_vmadot();
  }
  std::vector<int> cpus = allowed_cpus();
  std::erase_if(cpus, [&unit](int cpu) { return !unit.is_on(cpu); });
  std::string fault = matrix_unit_fault(cpus, rvvgemm::matrix_probes());
  if (!fault.empty()) {
    rvvgemm::assume_matrix_unit({});
  }
  return fault;
}

}  // namespace

std::string matrix_unit_fault(std::span<const int> cpus, const rvvgemm::MatrixProbes& probes) {
  cpu_set_t allowed{};
  if (cpus.empty() || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return "";
  }
  struct sigaction action{};
  struct sigaction before{};
  action.sa_sigaction = on_refusal;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGILL, &action, &before);
  std::string fault;
  for (const int cpu : cpus) {
    cpu_set_t one{};
    CPU_SET(static_cast<std::size_t>(cpu), &one);
    fault = sched_setaffinity(0, sizeof one, &one) == 0 ? fault_on_this_cpu(probes)
                                                        : "could not be run";
    if (!fault.empty()) {
      fault = fmt::format("on CPU {} the test of vmadot {}", cpu, fault);
      break;
    }
  }
  sched_setaffinity(0, sizeof allowed, &allowed);
  sigaction(SIGILL, &before, nullptr);
  return fault;
}

const std::string& set_up_matrix_unit() {
  static const std::string fault = set_up_once();
  return fault;
}

rvvgemm::Target pinned_to(rvvgemm::Target target, std::span<const int> cpus) {
  if (!target.matrix.emulated) {
    std::uint64_t workers = 0;
    for (std::size_t worker = 0; worker < std::min<std::size_t>(cpus.size(), 64); ++worker) {
      workers |= (target.matrix.is_on(cpus[worker]) ? std::uint64_t{1} : 0) << worker;
    }
    target.matrix.workers = workers;
  }
  return target;
}

}  // namespace rvvtune
