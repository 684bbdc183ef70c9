#include "cli/workload_options.h"
#include "compare/gate_output.h"
#include "input/error.h"
#include "input/json.h"
#include "input/words.h"
#include "output/console.h"

namespace rvvtune {

int compare_command(Command& command) {
  Given base_file;
  Given new_file;
  Given threshold;
  Given launch_noise;
  Given format_name;
  GateOptions options;
  bool json = false;
  command.add("BASE", &base_file, "REPORT", "The baseline");
  command.add("NEW", &new_file, "REPORT", "Such as from bench --config BASE");
  command.add("--threshold", &threshold, "PERCENT",
              "The slowdown that fails (default: 5% measured, 1% modelled)");
  command.add("--launch-noise", &launch_noise, "PERCENT",
              "Measured: allowed on top of that, for one case (default: 4%)");
  command.add_flag("--force", &options.force, "Compare reports of different machines");
  command.add("--format", &format_name, "NAME", "text (default), markdown or json");
  command.add_flag("--json", &json, "The same as --format json");
  command.parse();

  const std::vector<std::string> formats{"text", "markdown", "json"};
  const std::string& format =
      formats[choose("format", format_name.value_or(json ? "json" : "text"), formats)];
  if (json && format != "json") {
    throw InputError("--json contradicts --format {}; give one", format);
  }
  if (threshold) {
    options.threshold = parse_percent("--threshold", *threshold);
  }
  if (launch_noise) {
    options.launch_noise = parse_percent("--launch-noise", *launch_noise);
  }
  const Report base = load_report(*base_file);
  const Report now = load_report(*new_file);
  const Gate gate = compare_reports(base, now, options);
  if (format == "json") {
    print_result(readable_json(gate_json(gate)));
  } else {
    print_result(format == "markdown" ? gate_markdown(gate) : gate_text(gate));
  }
  if (gate.failed()) {
    return kExitFailed;
  }
  if (!gate.judged()) {
    throw InputError("{}", gate.notes.back());
  }
  return kExitFine;
}

}  // namespace rvvtune
