#include "cli/cores_option.h"
#include "cli/workload_options.h"
#include "input/record.h"
#include "machine/classes.h"
#include "output/console.h"
#include "report/text_table.h"
#include "run/runs.h"

namespace rvvtune {
namespace {

Json working_counters(const Machine& machine) {
  Json json = Json::object();
  for (const Count& count : try_counters(machine)) {
    json[count.name] = {{"works", count.value.has_value()},
                        {"reason", count.value ? Json() : Json(count.reason)},
                        {"note", count.value && !count.note.empty() ? Json(count.note) : Json()}};
  }
  return json;
}

Json matrix_note(const Machine& machine) {
  if (!machine.unit_fault.empty()) {
    return machine.unit_fault;
  }
  if (rvvgemm::matrix_unit_is_turned_off()) {
    return "RVVGEMM_IME=0 turns it off";
  }
  if (machine.target.chip.emulated && machine.target.chip.has_units()) {
    return "emulated; default leaves it alone";
  }
  return machine.target.chip.has_units() ? "each of them passed the test of vmadot" : Json();
}

std::string matrix_text(const Json& info) {
  const Json note = info.value("ime_note", Json());
  auto cpus = info["ime_cpus"].get<std::vector<int>>();
  std::ranges::copy(info.value("ime2_cpus", std::vector<int>()), std::back_inserter(cpus));
  const bool emulated = info.value("emulated", false);
  return (cpus.empty()
              ? "no"
              : fmt::format("yes{}",
                            emulated ? "" : fmt::format(", on CPUs {}", fmt::join(cpus, " ")))) +
         (note.is_null() ? "" : ": " + note.get<std::string>());
}

Json this_machine_info() {
  const Machine machine = this_machine();
  MachineRecord record = record_of(machine);
  record.conditions = ConditionLog("/", allowed_cpus()).summary();
  Json json = json_of(record);
  json["classes"] = classes_json(rvvgemm::this_cpu().chip);
  json["rvv_note"] = json_of(machine.vector_fault);
  json["ime_note"] = matrix_note(machine);
  json["counters"] = working_counters(machine);
  json["build"] = json_of(this_build());
  return json;
}

std::string info_value(const std::string& key, const Json& value) {
  if (value.is_null()) {
    return "unknown";
  }
  if (key == "extensions") {
    return fmt::to_string(fmt::join(value.get<std::vector<std::string>>(), " "));
  }
  if (key == "clock_mhz") {
    return fmt::format("{:.0f}", value.back().get<double>());
  }
  if (key.ends_with("_bytes")) {
    return fmt::format("{} KiB", value.get<std::size_t>() / 1024);
  }
  if (value.is_boolean()) {
    return value ? "yes" : "no";
  }
  return value.is_string() ? value.get<std::string>() : json_text(value, -1);
}

// Empty for a chip that is not known.
std::string classes_text(const Json& classes) {
  TextTable table({"class", "core", "CPUs", ">VLEN", "matrix unit"});
  for (const Json& one : classes) {
    table.add({one["class"], one["core"],
               fmt::format("{}-{}", one["cpus"].front().get<int>(), one["cpus"].back().get<int>()),
               std::to_string(one["vlen"].get<int>()),
               one["unit"].is_null() ? "none" : one["unit"]});
  }
  return classes.empty() ? "" : '\n' + table.text();
}

std::string info_text(const Json& info) {
  const std::vector<std::pair<std::string, std::string>> labels{
      {"cores", "cores"},
      {"core_class", "this process is on the class"},
      {"rvv", "RVV"},
      {"vlen", "VLEN"},
      {"zvfh", "Zvfh"},
      {"zvfh_listed", "Zvfh listed by the kernel"},
      {"zvfbfwma", "Zvfbfwma"},
      {"ime", "matrix unit"},
      {"extensions", "extensions"},
      {"back_end", "back end"},
      {"emulated", "emulated"},
      {"l1d_bytes", "L1D"},
      {"l2_bytes", "L2"},
      {"last_level_bytes", "last level, in all"},
      {"clusters", "allowed CPUs by L2"},
      {"usable_threads", "threads that can run at once"},
      {"clock_mhz", "clock rate, MHz"},
      {"governor", "governor"},
      {"temperature_celsius", "temperature, C"}};
  TextTable facts({"core", printable(info["core"].get<std::string>())});
  for (const auto& [key, label] : labels) {
    if (key == "ime") {
      facts.add({label, matrix_text(info)});
    } else if (key == "rvv" && !info.value("rvv_note", Json()).is_null()) {
      facts.add({label, "not used: " + info["rvv_note"].get<std::string>()});
    } else if (info.contains(key)) {
      facts.add({label, key == "vlen" && info[key] == 0 ? "none" : info_value(key, info[key])});
    }
  }
  if (!info.contains("counters")) {
    return facts.text() + classes_text(info["classes"]);
  }
  TextTable counters({"counter", "works"});
  for (const auto& counter : info["counters"].items()) {
    const Json& state = counter.value();
    const std::string note = state["note"].is_null() ? "" : ": " + state["note"].get<std::string>();
    counters.add({counter.key(),
                  state["works"] ? "yes" + note : "no: " + state["reason"].get<std::string>()});
  }
  return facts.text() + classes_text(info["classes"]) + '\n' + counters.text();
}

}  // namespace

int info_command(Command& command) {
  Given cpuinfo;
  bool json = false;
  command.add("--cpuinfo", &cpuinfo, "FILE", "Read another machine's /proc/cpuinfo instead");
  add_cores(command);
  command.add_flag("--json", &json, "Print JSON in place of the table");
  command.parse();

  const Json info = cpuinfo ? cpuinfo_json(read_file(*cpuinfo, kMostSettingsBytes), *cpuinfo)
                            : this_machine_info();
  print_result(json ? readable_json(info) : info_text(info));
  return kExitFine;
}

}  // namespace rvvtune
