#include "cli/commands.h"
#include "cli/outputs.h"
#include "export/formats.h"
#include "input/error.h"
#include "input/words.h"
#include "run/console.h"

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

Command add_export(CLI::App& command) {
  const auto given = std::make_shared<ExportOptions>();
  add_given(command, "REPORT", given->report, "FILE",
            "Of deploy, tune, bench, sweep, model or merge")
      ->required();
  add_given(command, "--format", given->format, "NAME",
            fmt::to_string(fmt::join(export_format_names(), ", ")))
      ->required();
  add_given(command, "--output", given->output, "FILE", "In place of stdout");
  return [given] { return export_report(*given); };
}

}  // namespace rvvtune
