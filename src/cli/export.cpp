#include "cli/workload_options.h"
#include "export/formats.h"
#include "input/error.h"
#include "input/words.h"
#include "output/console.h"

namespace rvvtune {
namespace {

struct ExportOptions {
  Given report;
  Given format;
  Given output;
};

int export_report(const ExportOptions& given) {
  const ExportFormat& format =
      kExportFormats.at(choose("format", *given.format, export_format_names()));
  constexpr const char* kTheExport = "the export";
  const Outputs outputs({{kTheExport, given.output.value_or("-")}},
                        {{"the report itself", given.report}});
  const Report report = load_report(*given.report);
  if (report.results.empty() &&
      ((report.passes.empty() && !report.deployment) || !format.takes_passes)) {
    throw InputError(
        "{}: it has no results to export; give a report of tune, bench, sweep or merge{}",
        report.origin,
        report.passes.empty() ? "" : ", or export this one as markdown, svg or html");
  }
  outputs.write({{kTheExport, format.write(report)}});
  if (const auto note = interruption_note(report)) {
    print_note("note: " + *note);
  }
  for (const std::string& note :
       format.omissions != nullptr ? format.omissions(report) : std::vector<std::string>()) {
    print_note("note: " + note);
  }
  return kExitFine;
}

}  // namespace

void add_export(Command& command) {
  ExportOptions& given = command.runs(export_report);
  command.add("REPORT", &given.report, "FILE", "Of deploy, tune, bench, sweep, model or merge")
      .required = true;
  command.add("--format", &given.format, "NAME", joined(export_format_names(), ", ")).required =
      true;
  command.add("--output", &given.output, "FILE", "In place of stdout");
}

}  // namespace rvvtune
