#include "machine/record.h"

#include "cpu/cpuinfo.h"
#include "input/record.h"

namespace rvvtune {

// Two cores that have names now are told apart, though both were "unknown" once.
bool MachineKey::operator==(const MachineKey& other) const {
  return (rvvgemm::is_same_core(core, other.core) || rvvgemm::is_same_core(other.core, core)) &&
         std::tie(vlen, cores, board_profile, model_version) ==
             std::tie(other.vlen, other.cores, other.board_profile, other.model_version);
}

std::string describe(const MachineKey& machine) {
  std::string text = fmt::format("{}, {} cores", machine.core, machine.cores);
  text += machine.vlen != 0 ? fmt::format(", VLEN {}", machine.vlen) : "";
  text += machine.core_class.empty() ? "" : fmt::format(", on its {} cores", machine.core_class);
  if (!machine.board_profile.empty()) {
    text += fmt::format(" (profile {}, model {})", machine.board_profile, machine.model_version);
  }
  return text;
}

template <class Io>
void fields(Io& io, MachineRecord& machine) {
  io("core", machine.core);
  io("cores", machine.cores);
  io.if_set("core_class", machine.core_class);
  io.if_set("rvv", machine.rvv);
  io("vlen", machine.vlen);
  io.if_set("zvfh", machine.zvfh);
  io.if_set("zvfbfwma", machine.zvfbfwma);
  fields(io, machine.unit);
  io.if_set("back_end", machine.back_end);
  io("extensions", machine.extensions);
  io("emulated", machine.emulated);
  io("l1d_bytes", machine.l1d_bytes);
  io("l2_bytes", machine.l2_bytes);
  io("last_level_bytes", machine.last_level_bytes);
  io("clusters", machine.clusters);
  io.if_set("usable_threads", machine.usable_threads);
  io.if_set("board_profile", machine.board_profile);
  if (Io::kReads || machine.model_version != 0) {
    io("model_version", machine.model_version);
  }
  inline_fields(io, "governor", machine.conditions, [&io](RunConditions& conditions) {
    io("governor", conditions.governor);
    io.signed_number("temperature_celsius", conditions.celsius);
    io.signed_number("hottest_celsius", conditions.hottest_celsius);
    io("clock_mhz", conditions.clock_mhz);
  });
}

template void fields(RecordReader&, MachineRecord&);
template void fields(RecordWriter&, MachineRecord&);

}  // namespace rvvtune
