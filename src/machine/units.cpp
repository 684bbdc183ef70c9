#include "machine/units.h"

#include <fmt/format.h>

#include <algorithm>

#include "emulate/emulator.h"
#include "input/record.h"
#include "machine/classes.h"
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
  const rvvgemm::Target target = rvvgemm::this_target();
  if (rvvgemm::is_emulated()) {
    rvvgemm::assume_chip(rvvgemm::emulated_chip(target.vlen));
    if (rvvgemm::this_target().chip.has_units()) {
      start_emulating();
    }
    return "";
  }
  if (std::ranges::any_of(allowed_cpus(), [&](int cpu) {
        return target.chip.classes[target.chip.class_of_cpu(cpu)].has_unit();
      })) {
    return "";
  }
  rvvgemm::assume_chip(rvvgemm::with_unit_only_on(target.chip, 0));
  const std::string fault = fault_of(rvvgemm::matrix_trial());
  const bool promised = rvvgemm::on_chip(target, rvvgemm::this_cpu().chip).chip.has_units();
  return fault.empty() && promised ? "none of the allowed CPUs has it" : fault;
}

}  // namespace

const std::string& set_up_units() {
  static const std::string fault = set_up_once();
  return fault;
}

const char* unit_name(const rvvgemm::CoreClass& owner) {
  return rvvgemm::kFeatureNames.at(
      static_cast<std::size_t>(rvvgemm::unit_for(owner.vlen)->feature));
}

std::string unit_warning(const std::string& fault) {
  return "the matrix unit is not used: " + fault;
}

UnitRecord unit_record(const rvvgemm::Chip& chip) {
  const std::vector<int> cpus = cpus_in(chip.cpus_with({rvvgemm::Feature::ime}));
  const std::vector<int> second = cpus_in(chip.cpus_with({rvvgemm::Feature::ime2}));
  return {!cpus.empty(), cpus, second.empty() ? std::nullopt : std::optional(second)};
}

template <class Io>
void fields(Io& io, UnitRecord& unit) {
  io.if_set("ime", unit.present);
  io.if_set("ime_cpus", unit.cpus);
  io.if_set("ime2_cpus", unit.second_cpus);
}

template void fields(RecordReader&, UnitRecord&);
template void fields(RecordWriter&, UnitRecord&);

}  // namespace rvvtune
