#include "machine/matrix_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "emulate/vmadot.h"
#include "machine/topology.h"

namespace rvvtune {
namespace {

std::string fault_of(const rvvgemm::MatrixTrial& trial) {
  using Fault = rvvgemm::MatrixTrial::Fault;
  switch (trial.fault) {
    case Fault::no_process:
      return "no process could be started for the test of vmadot";
    case Fault::illegal_instruction:
      return fmt::format("on CPU {} the test of vmadot raised SIGILL", trial.faulty_cpu);
    case Fault::wrong_sums:
      return fmt::format("on CPU {} the test of vmadot gave wrong sums", trial.faulty_cpu);
    default:
      return "";
  }
}

std::string set_up_once() {
  if (rvvgemm::is_emulated()) {
    constexpr std::uint64_t kAsOnK1 = 0b1111;
    rvvgemm::assume_matrix_unit({.cpus = kAsOnK1, .workers = kAsOnK1, .emulated = true});
  }
  const rvvgemm::Target target = rvvgemm::this_target();
  if (target.matrix.emulated) {
    start_emulating_vmadot();
    return "";
  }
  if (std::ranges::any_of(allowed_cpus(), [&](int cpu) { return target.matrix.is_on(cpu); })) {
    return "";
  }
  rvvgemm::assume_matrix_unit({});
  const std::string fault = fault_of(rvvgemm::matrix_trial());
  const bool promised =
      rvvgemm::with_matrix_unit(target, {rvvgemm::this_cpu().matrix_cpus}).matrix.cpus != 0;
  return fault.empty() && promised ? "none of the allowed CPUs has it" : fault;
}

}  // namespace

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
