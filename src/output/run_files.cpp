#include "output/run_files.h"

#include "driver/tuning_file.h"
#include "export/formats.h"
#include "machine/sysfs.h"

namespace rvvtune {
namespace {

struct FileKind {
  const char* role;
  const char* label;
  std::string (*write)(const Report&);
  std::string_view opening = {};  // in the first line of every such file
  const char* name = "";
};

constexpr FileKind kReport{kTheReport, "report", report_text};
constexpr FileKind kHeader{"the header", "header", tuning_header, kHeaderOpening, "tuning header"};
constexpr FileKind kTuning{"the tuning file", "tuning", tuning_file, rvvgemm::kTuningFileOpening,
                           "tuning file"};
constexpr FileKind kMacros{"the header of macros", "macros", macros_header, kMacrosOpening,
                           "header of macros"};
constexpr FileKind kPlot{"the plot", "plot", svg_plot, kPlotOpening, "plot of this program's"};

// Only `extension` counts as one: the dot of "qwen2.5-bf16" does not.
std::string without(std::string_view extension, const std::string& name) {
  return name.substr(0,
                     name.size() - (lower_case(name).ends_with(extension) ? extension.size() : 0));
}

// The user did not name `path`, so whatever is there must be the tool's own.
std::string unnamed(const std::string& path, const FileKind& kind, std::string_view way_out) {
  if (std::filesystem::exists(path) &&
      (!names_a_file(path) || first_line(path).find(kind.opening) == std::string::npos)) {
    throw InputError("{} would be replaced, and is no {}; give {}", path, kind.name, way_out);
  }
  return path;
}

// A path under results/local/, without an extension.
std::string local_base(std::string title) {
  constexpr std::size_t kLongestName = 100;
  const auto is_odd = [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '.' && letter != '_';
  };
  std::ranges::replace_if(title, is_odd, '-');
  const std::filesystem::path folder = "results/local";
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error) {
    throw InputError("{}: cannot make the folder: {}; give --output", folder.string(),
                     error.message());
  }
  return folder / title.substr(0, kLongestName);
}

// It has a number if an earlier run has left files of that name.
std::string unused_report(const std::string& base) {
  std::string stem = base;
  const auto is_taken = [&stem](const char* extension) {
    return std::filesystem::exists(stem + extension);
  };
  for (int number = 2; std::ranges::any_of(kOwnExtensions, is_taken); ++number) {
    stem = fmt::format("{}-{}", base, number);
  }
  return stem + ".json";
}

}  // namespace

RunFiles tune_files(const Given& output, const Given& header, const std::string& title,
                    std::vector<NamedFile> inputs, bool json, bool with_macros) {
  if (header && names_a_file(*header)) {
    const Destination checked_before_any_folder_is_made(*header);
    // Such as a report or a config that this very command reads.
    if (first_line(*header).substr(0, 4).find('{') != std::string::npos) {
      throw InputError("{} holds JSON, which the header would replace; give another --header",
                       *header);
    }
  }
  const bool beside = output && names_a_file(*output);
  const std::string base = beside ? *output : local_base(title);
  const std::string file = beside ? *output : unused_report(base);
  const std::string header_name =
      header ? *header : unnamed(without(".json", file) + ".h", kHeader, "--header");
  const std::string stem =
      names_a_file(header_name) ? without(".h", header_name) : without(".json", file);
  std::vector<NamedFile> files{
      {kReport.role, output.value_or(file)},
      {kHeader.role, header_name},
      {kTuning.role, unnamed(stem + ".tuning", kTuning, "another --header")}};
  if (with_macros) {
    files.push_back({kMacros.role, unnamed(stem + ".macros.h", kMacros, "another --header")});
  }
  const std::string journal = base + ".journal";
  if (!names_a_file(journal)) {
    throw InputError("{} would be the journal, and is no file; give another --output", journal);
  }
  inputs.push_back({"the journal", journal});
  return {Outputs(files, inputs, json), journal};
}

RunFiles sweep_files(const Given& output, const std::string& title,
                     const std::vector<NamedFile>& inputs, bool json) {
  const std::string file = output ? *output : unused_report(local_base(title));
  std::vector<NamedFile> files{{kReport.role, file}};
  if (names_a_file(file)) {
    files.push_back(
        {kPlot.role, unnamed(without(".json", file) + ".svg", kPlot, "another --output")});
  }
  return {Outputs(files, inputs, json)};
}

std::vector<std::string> RunFiles::save(const Report& report) const {
  const bool any_sound = std::ranges::any_of(report.results, [](const Result& result) {
    return result.verified == true && is_known(result.chosen.config);
  });
  std::map<std::string, std::string> texts;
  std::vector<std::string> notes;
  for (const FileKind* const kind : {&kReport, &kPlot, &kMacros, &kHeader, &kTuning}) {
    const Given name = outputs.name_of(kind->role);
    if (name && (any_sound || (kind != &kHeader && kind != &kTuning))) {
      texts[kind->role] = kind->write(report);
      notes.push_back(fmt::format("{}: {}", kind->label, *name));
    }
  }
  outputs.write(texts);
  if (texts.contains(kHeader.role)) {
    for (const std::string& omission : tuning_omissions(report)) {
      notes.push_back("note: " + omission);
    }
  } else if (outputs.name_of(kHeader.role)) {
    notes.emplace_back(report.results.empty() ? "no header: the report has no result"
                                              : "no header: nothing is verified");
  }
  return notes;
}

}  // namespace rvvtune
