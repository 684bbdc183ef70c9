#include "cli/workload_options.h"
#include "compare/gate_output.h"
#include "input/error.h"
#include "input/json.h"
#include "input/words.h"
#include "output/console.h"
#include "report/readable_json.h"

namespace rvvtune {
namespace {

struct CompareOptions {
  Given base;
  Given now;
  Given threshold;
  Given launch_noise;
  Given format;
  bool force = false;
  bool json = false;
};

int compare(const CompareOptions& given) {
  const std::vector<std::string> formats{"text", "markdown", "json"};
  const std::string& format =
      formats[choose("format", given.format.value_or(given.json ? "json" : "text"), formats)];
  if (given.json && format != "json") {
    throw InputError("--json contradicts --format {}; give one", format);
  }
  GateOptions options;
  options.force = given.force;
  if (given.threshold) {
    options.threshold = parse_percent("--threshold", *given.threshold);
  }
  if (given.launch_noise) {
    options.launch_noise = parse_percent("--launch-noise", *given.launch_noise);
  }
  const Report base = load_report(*given.base);
  const Report now = load_report(*given.now);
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

}  // namespace

void add_compare(Command& command) {
  CompareOptions& given = command.runs(compare);
  command.add("BASE", &given.base, "REPORT", "The baseline").required = true;
  command.add("NEW", &given.now, "REPORT", "Such as from bench --config BASE").required = true;
  command.add("--threshold", &given.threshold, "PERCENT",
              "The slowdown that fails (default: 5% measured, 1% modelled)");
  command.add("--launch-noise", &given.launch_noise, "PERCENT",
              "Measured: allowed on top of that, for one case (default: 4%)");
  command.add_flag("--force", &given.force, "Compare reports of different machines");
  command.add("--format", &given.format, "NAME", "text (default), markdown or json");
  command.add_flag("--json", &given.json, "The same as --format json");
}

}  // namespace rvvtune
