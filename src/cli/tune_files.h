// The files that a tuning run writes.
#pragma once

#include "cli/outputs.h"
#include "report/report.h"

namespace rvvtune {

struct TuneFiles {
  std::string report;
  std::string header;
  std::string tuning;
  Given macros;  // of a user's kernel
  std::string journal;
  Outputs outputs;
};

void add_tune_files(CLI::App& command, Given& output, Given& header);

// What is not given goes beside the report, or under results/local/ with a name made from `title`,
// and over no earlier report. Throws InputError if one cannot be written, or is among `inputs`.
TuneFiles choose_tune_files(const Given& output, const Given& header, const std::string& title,
                            std::vector<NamedFile> inputs, bool json, bool with_macros = false);

// Writes the report, its header and its tuning file, then prints the report. Gives the exit status.
int save_and_show(const Report& report, const TuneFiles& files);

}  // namespace rvvtune
