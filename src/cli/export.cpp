#include "cli/commands.h"
#include "cli/console.h"
#include "cli/workload_options.h"
#include "export/formats.h"
#include "input/error.h"
#include "input/words.h"
#include "report/output_file.h"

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
  std::error_code ignored;
  if (given.output && std::filesystem::equivalent(*given.output, *given.report, ignored)) {
    throw InputError("{}: that is the report itself; give another --output", *given.output);
  }
  const Report report = load_report(*given.report);
  if (report.results.empty()) {
    throw InputError("{}: it has no results to export; give a report of tune, bench or merge",
                     report.origin);
  }
  const std::string text = format.write(report);
  if (given.output) {
    write_file(*given.output, text);
  } else {
    print_result(text);
  }
  return kExitFine;
}

}  // namespace

Command add_export(CLI::App& command) {
  const auto given = std::make_shared<ExportOptions>();
  add_given(command, "REPORT", given->report, "FILE", "Of tune, bench or merge")->required();
  add_given(command, "--format", given->format, "NAME",
            fmt::to_string(fmt::join(export_format_names(), ", ")))
      ->required();
  add_given(command, "--output", given->output, "FILE", "In place of stdout");
  return [given] { return export_report(*given); };
}

}  // namespace rvvtune
