#include "machine/identity.h"

#include <omp.h>

#include <algorithm>
#include <numeric>

#include "driver/backends.h"
#include "input/record.h"
#include "machine/cgroup.h"
#include "machine/classes.h"
#include "machine/sysfs.h"
#include "machine/units.h"

namespace rvvtune {
namespace {

const char* rvv_name(rvvgemm::RvvVersion version) {
  constexpr std::array kNames{"none", "0.7.1", "1.0"};
  return kNames.at(static_cast<std::size_t>(version));
}

std::vector<std::string> lines_of(std::string_view text) {
  std::string pasted(text);
  std::ranges::replace(pasted, '\r', '\n');  // blank lines mean nothing
  return split_at(pasted, '\n');
}

// The first hart's ISA string, cut at its underscores.
std::vector<std::string> extensions_in(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    if (std::string_view isa = rvvgemm::cpuinfo_value(line, "isa"); !isa.empty()) {
      isa.remove_suffix(isa.ends_with('_') ? 1 : 0);
      return split_at(isa, '_');
    }
  }
  return {};
}

// Under a quota, threads beyond it would run in bursts, and then all be stopped for a while.
void limit_threads(Machine& machine, const std::filesystem::path& root) {
  int& threads = machine.target.threads = static_cast<int>(allowed_cpus().size());
  if (const auto quota = cgroup_cpu_quota(root); quota && *quota < threads) {
    threads = std::max(1, static_cast<int>(*quota));
    machine.thread_limit = fmt::format("the cgroup's CPU quota is {:.3g} cores", *quota);
  }
  if (omp_get_thread_limit() < threads) {
    threads = omp_get_thread_limit();
    machine.thread_limit = fmt::format("OMP_THREAD_LIMIT is {}", threads);
  }
}

std::string vector_fault_of(const rvvgemm::CpuFacts& cpu, const std::filesystem::path& root) {
  if (cpu.rvv == rvvgemm::RvvVersion::v0_7_1) {
    return "the cores have only the draft RVV 0.7.1";
  }
  if (first_number(root / "proc/sys/abi/riscv_v_default_allow") == 0.0) {
    return "Linux has turned vectors off for programs; run sudo sysctl abi.riscv_v_default_allow=1";
  }
  return cpu.rvv == rvvgemm::RvvVersion::none
             ? "the cores have no RVV 1.0, or Linux does not list it"
             : "the cores list RVV 1.0, but Linux does not let this process use it, or their VLEN "
               "is above 1024";
}

}  // namespace

std::vector<std::string> Machine::warnings() const {
  std::vector<std::string> all;
  if (!vector_fault.empty()) {
    all.push_back("the portable kernels run in place of the RVV ones: " + vector_fault);
  }
  if (!unit_fault.empty()) {
    all.push_back(unit_warning(unit_fault));
  }
  return all;
}

Machine this_machine(const std::filesystem::path& root) {
  const rvvgemm_machine identity = rvvgemm_this_machine();
  Machine machine;
  machine.core = identity.core;
  machine.cores = identity.cores;
  machine.core_class = chosen_kind();
  machine.unit_fault = set_up_units();
  machine.target = rvvgemm::this_target();
  limit_threads(machine, root);
  // The kernel may list a V that it does not let programs use; the library's probe decides.
  if (machine.target.rvv()) {
    machine.rvv = rvvgemm::RvvVersion::v1_0;
  } else if (rvvgemm::this_cpu().rvv == rvvgemm::RvvVersion::v0_7_1) {
    machine.rvv = rvvgemm::RvvVersion::v0_7_1;
  }
  if (!machine.target.rvv() &&
      (rvvgemm::this_cpu().harts_with_isa != 0 || rvvgemm::is_emulated())) {
    machine.vector_fault = vector_fault_of(rvvgemm::this_cpu(), root);
  }
  if (machine.target.features.has(rvvgemm::Feature::avx2)) {
    machine.extensions = {"avx2", "fma", "f16c"};
  } else if (std::filesystem::exists("/proc/cpuinfo")) {
    machine.extensions = extensions_in(lines_of(read_file("/proc/cpuinfo", kMostSettingsBytes)));
  }
  // QEMU's system mode names itself only in the device tree.
  machine.emulated = rvvgemm::is_emulated() ||
                     first_line("/proc/device-tree/model").find("qemu") != std::string::npos;
  machine.board = board_with_core(machine.core);
  machine.topology = read_topology(root, allowed_cpus(), machine.board);
  machine.topology.order_by_class(rvvgemm::this_cpu().chip);
  if (rvvgemm::Chip& chip = machine.target.chip; !chip.emulated) {
    chip = chip.with_workers_on(machine.topology.order(Placement::compact));
  }
  return machine;
}

Machine machine_of(const Board& board) {
  std::vector<int> cpus(static_cast<std::size_t>(board.cores));
  std::iota(cpus.begin(), cpus.end(), 0);
  return {.core = board.core,
          .cores = board.cores,
          .rvv = rvvgemm::RvvVersion::v1_0,
          .target = board.target(),
          .thread_limit = {},
          .extensions = {},
          .emulated = false,
          .topology = topology_of(board, cpus),
          .board = board};
}

MachineRecord record_of(const Machine& machine) {
  const auto known = [](std::size_t bytes) {
    return bytes == 0 ? std::nullopt : std::optional(bytes);
  };
  MachineRecord record;
  record.core = machine.core;
  record.cores = machine.cores;
  record.core_class = machine.core_class;
  record.rvv = rvv_name(machine.rvv);
  record.vlen = machine.target.rvv() ? machine.target.vlen : 0;
  record.zvfh = machine.target.features.has(rvvgemm::Feature::zvfh);
  record.zvfbfwma = machine.target.features.has(rvvgemm::Feature::zvfbfwma);
  record.unit = unit_record(machine.target.chip);
  record.back_end = rvvgemm::backend(machine.target).name;
  record.extensions = machine.extensions;
  record.emulated = machine.emulated;
  record.l1d_bytes = known(machine.topology.l1d_bytes);
  record.l2_bytes = known(machine.topology.l2_bytes);
  record.last_level_bytes = known(machine.topology.last_level_bytes);
  record.clusters = machine.topology.clusters;
  record.usable_threads = machine.target.threads;
  return record;
}

Json cpuinfo_json(std::string_view text, std::string_view origin) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const std::vector<std::string> lines = lines_of(text);
  rvvgemm::CpuinfoParser parser;
  for (const std::string& line : lines) {
    parser.read_line(line);
  }
  const rvvgemm::CpuFacts facts = parser.finish();
  if (facts.harts == 0) {
    throw InputError("{}: no \"processor\" line; give the text of /proc/cpuinfo, in UTF-8", origin);
  }
  Json json = {{"core", facts.core.data()},
               {"cores", facts.harts},
               {"harts", facts.harts},
               {"rvv", rvv_name(facts.rvv)},
               {"zvfh", facts.features.has(rvvgemm::Feature::zvfh)},
               {"zvfh_listed", facts.listed.has(rvvgemm::Feature::zvfh)},
               {"zvfbfwma", facts.features.has(rvvgemm::Feature::zvfbfwma)}};
  json.update(json_of(unit_record(facts.chip)));
  json["classes"] = classes_json(facts.chip);
  json["extensions"] = extensions_in(lines);
  return json;
}

}  // namespace rvvtune
