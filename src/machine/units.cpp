#include "machine/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "emulate/emulator.h"
#include "input/record.h"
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
  constexpr rvvgemm::Features kUnit{rvvgemm::Feature::ime};
  if (rvvgemm::is_emulated()) {
    rvvgemm::assume_chip(rvvgemm::emulated_chip());
    if (rvvgemm::this_target().chip.has_units()) {
      start_emulating();
    }
    return "";
  }
  const rvvgemm::Target target = rvvgemm::this_target();
  if (std::ranges::any_of(allowed_cpus(), [&](int cpu) {
        return target.class_has(target.chip.class_of_cpu(cpu), kUnit);
      })) {
    return "";
  }
  rvvgemm::assume_chip(rvvgemm::with_unit_only_on(target.chip, kUnit, 0));
  const std::string fault = fault_of(rvvgemm::matrix_trial());
  const bool promised = rvvgemm::on_chip(target, rvvgemm::this_cpu().chip).features.has(kUnit);
  return fault.empty() && promised ? "none of the allowed CPUs has it" : fault;
}

}  // namespace

const std::string& set_up_units() {
  static const std::string fault = set_up_once();
  return fault;
}

std::string unit_warning(const std::string& fault) {
  return "the matrix unit is not used: " + fault;
}

UnitRecord unit_record(const rvvgemm::Chip& chip) {
  std::vector<int> cpus;
  for (auto left = chip.cpus_with({rvvgemm::Feature::ime}); left != 0; left &= left - 1) {
    cpus.push_back(std::countr_zero(left));
  }
  return {!cpus.empty(), cpus};
}

template <class Io>
void fields(Io& io, UnitRecord& unit) {
  io.if_set("ime", unit.present);
  io.if_set("ime_cpus", unit.cpus);
}

template void fields(RecordReader&, UnitRecord&);
template void fields(RecordWriter&, UnitRecord&);

}  // namespace rvvtune
