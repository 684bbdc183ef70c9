#include "cli/tune_files.h"

#include <algorithm>

#include "cli/file_names.h"
#include "driver/tuning_file.h"
#include "export/formats.h"
#include "input/error.h"
#include "machine/sysfs.h"
#include "run/console.h"

namespace rvvtune {
namespace {

constexpr const char* kTheHeader = "the header";
constexpr const char* kTheTuning = "the tuning file";
constexpr const char* kTheMacros = "the header of macros";

void require_header_replaceable(const std::string& header, bool was_named) {
  if (!was_named && std::filesystem::exists(header) &&
      !(names_a_file(header) && first_line(header).starts_with(kHeaderOpening))) {
    throw InputError("{} would be replaced, and is no tuning header; give --header", header);
  }
  // Such as a report or a config that this very command reads.
  if (names_a_file(header) && first_line(header).substr(0, 4).find('{') != std::string::npos) {
    throw InputError("{} holds JSON, which the header would replace; give another --header",
                     header);
  }
}

}  // namespace

void add_tune_files(CLI::App& command, Given& output, Given& header) {
  add_given(command, "--output", output, "FILE",
            "The report, or - for stdout (default: a new file in results/local)");
  add_given(command, "--header", header, "FILE",
            "The tuning header (default: beside the report); the tuning file goes beside it");
}

TuneFiles choose_tune_files(const Given& output, const Given& header, const std::string& title,
                            std::vector<NamedFile> inputs, bool json, bool with_macros) {
  if (header && names_a_file(*header)) {
    const Destination checked_before_any_folder_is_made(*header);
  }
  const bool beside = output && names_a_file(*output);
  const std::string base = beside ? *output : local_base(title);
  const std::string file = beside ? *output : unused_stem(base) + ".json";
  const std::string report = output.value_or(file);
  const std::string header_name = header.value_or(without(".json", file) + ".h");
  const std::string stem =
      names_a_file(header_name) ? without(".h", header_name) : without(".json", file);
  const std::string tuning = stem + ".tuning";
  const Given macros = with_macros ? Given(stem + ".macros.h") : std::nullopt;
  const std::string journal = base + ".journal";
  require_header_replaceable(header_name, header.has_value());
  require_replaceable(tuning, rvvgemm::kTuningFileOpening, "tuning file", "--header");
  if (macros) {
    require_replaceable(*macros, kMacrosOpening, "header of macros", "--header");
  }
  if (!names_a_file(journal)) {
    throw InputError("{} would be the journal, and is no file; give another --output", journal);
  }
  inputs.push_back({"the journal", journal});
  return {report,
          header_name,
          tuning,
          macros,
          journal,
          Outputs({{kTheReport, report},
                   {kTheHeader, header_name},
                   {kTheTuning, tuning},
                   {kTheMacros, macros}},
                  inputs, json)};
}

int save_and_show(const Report& report, const TuneFiles& files) {
  if (report.user_kernel && report.results.empty()) {  // then earlier files are worth more
    return show_report(report, files.outputs.prints_json());
  }
  std::map<std::string, std::string> texts{{kTheReport, report_text(report)}};
  const bool any_sound = std::ranges::any_of(report.results, [](const Result& result) {
    return result.verified == true && is_known(result.chosen.config);
  });
  if (any_sound) {
    texts[kTheHeader] = tuning_header(report);
    texts[kTheTuning] = tuning_file(report);
  }
  if (files.macros) {
    texts[kTheMacros] = macros_header(report);
  }
  files.outputs.write(texts);
  const int status = show_report(report, files.outputs.prints_json());
  print_note("report: " + files.report);
  if (files.macros) {
    print_note("macros: " + *files.macros);
  }
  if (any_sound) {
    print_note("header: " + files.header);
    print_note("tuning: " + files.tuning);
    for (const std::string& omission : header_omissions(report)) {
      print_note("note: " + omission);
    }
  } else {
    print_note(report.results.empty() ? "no header: the report has no result"
                                      : "no header: nothing is verified");
  }
  return status;
}

}  // namespace rvvtune
