#include "cli/tune_files.h"

#include <algorithm>
#include <cctype>

#include "cli/console.h"
#include "cli/session.h"
#include "export/tuning_header.h"
#include "input/error.h"
#include "machine/sysfs.h"
#include "report/output_file.h"
#include "report/readable_json.h"

namespace rvvtune {
namespace {

std::filesystem::path local_base(std::string title) {
  constexpr std::size_t kLongestName = 100;
  std::ranges::replace_if(
      title,
      [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '.' && letter != '_';
      },
      '-');
  const std::filesystem::path folder = "results/local";
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error) {
    throw InputError("{}: cannot make the folder: {}; give --output", folder.string(),
                     error.message());
  }
  return folder / title.substr(0, kLongestName);
}

std::string unused_stem(const std::string& base) {
  std::string stem = base;
  for (int number = 2;
       std::filesystem::exists(stem + ".json") || std::filesystem::exists(stem + ".h"); ++number) {
    stem = fmt::format("{}-{}", base, number);
  }
  return stem;
}

}  // namespace

void add_tune_files(CLI::App& command, Given& output, Given& header) {
  add_given(command, "--output", output, "FILE",
            "The report (default: a new file in results/local)");
  add_given(command, "--header", header, "FILE", "The tuning header (default: beside the report)");
}

TuneFiles choose_tune_files(const Given& output, const Given& header, const std::string& title) {
  for (const Given& given : {output, header}) {
    if (given) {
      require_writable(*given);
    }
  }
  TuneFiles files;
  if (output && !is_stream(*output)) {
    files = {*output, std::filesystem::path(*output).replace_extension(".h"), *output + ".journal"};
  } else {
    const std::string base = local_base(title);
    const std::string stem = unused_stem(base);
    files = {output.value_or(stem + ".json"), stem + ".h", base + ".journal"};
  }
  if (header) {
    files.header = *header;
    // Such as a report or a config that this very command reads.
    if (!is_stream(files.header) &&
        first_line(files.header).substr(0, 4).find('{') != std::string::npos) {
      throw InputError("{} holds JSON, which the header would replace; give another --header",
                       *header);
    }
  } else if (std::filesystem::exists(files.header) &&
             !first_line(files.header).starts_with(kHeaderOpening)) {
    throw InputError("{} would be replaced, and is no tuning header; give --header",
                     files.header.string());
  }
  require_writable(files.report);
  require_writable(files.header);
  const auto whole = [](const std::filesystem::path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  };
  if (!is_stream(files.header) &&
      (whole(files.header) == whole(files.report) || whole(files.header) == whole(files.journal))) {
    throw InputError(
        "{} would hold both the header and the report or its journal; give another --header",
        files.header.string());
  }
  return files;
}

int save_and_show(const Report& report, const TuneFiles& files, bool as_json) {
  write_file(files.report, readable_json(whole_json(report)));
  const bool any_sound = std::ranges::any_of(
      report.results, [](const Result& result) { return result.verified == true; });
  if (any_sound) {
    write_file(files.header, tuning_header(report));
  }
  const int status = show_report(report, as_json);
  print_note("report: " + files.report.string());
  if (any_sound) {
    print_note("header: " + files.header.string());
  } else {
    print_note(report.results.empty() ? "no header: this shard has no layer"
                                      : "no header: nothing is verified");
  }
  return status;
}

}  // namespace rvvtune
