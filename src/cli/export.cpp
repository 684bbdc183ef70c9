#include "cli/workload_options.h"
#include "export/formats.h"
#include "input/error.h"
#include "input/words.h"
#include "output/console.h"

namespace rvvtune {

int export_command(Command& command) {
  const auto names =
      mapped(kExportFormats, [](const ExportFormat& one) { return std::string(one.name); });
  Given report_file;
  Given format_name;
  Given output;
  command.add("REPORT", &report_file, "FILE", "Of deploy, tune, bench, sweep, model or merge");
  command.add("--format", &format_name, "NAME", joined(names, ", ")).required = true;
  command.add("--output", &output, "FILE", "In place of stdout");
  command.parse();

  const ExportFormat& format = kExportFormats.at(choose("format", *format_name, names));
  constexpr const char* kTheExport = "the export";
  const Outputs outputs({{kTheExport, output.value_or("-")}}, {{"the report itself", report_file}});
  const Report report = load_report(*report_file);
  if (report.results.empty() &&
      ((report.passes.empty() && !report.deployment) || !format.takes_passes)) {
    throw InputError(
        "{}: it has no results to export; give a report of tune, bench, sweep or merge{}",
        report.origin,
        report.passes.empty() ? ""
                              : ", let model tune with --trials or --budget, or export this one as "
                                "markdown, svg or html");
  }
  outputs.write({{kTheExport, format.write(report)}});
  if (const auto note = interruption_note(report)) {
    print_note("note: " + *note);
  }
  if (format.omissions != nullptr) {
    print_notes("note: ", format.omissions(report));
  }
  return kExitFine;
}

}  // namespace rvvtune
