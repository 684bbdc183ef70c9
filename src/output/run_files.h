// The files of a tuning run or a sweep. Those that the user does not name go beside the report, or
// under results/local/ with a name made from a title, and over no earlier report.
#pragma once

#include "output/outputs.h"
#include "report/report.h"

namespace rvvtune {

struct RunFiles {
  Outputs outputs;  // the report first
  std::string journal = {};

  // Writes each file that the report has something for, and gives the notes that name them.
  [[nodiscard]] std::vector<std::string> save(const Report& report) const;
};

// These throw InputError if a file cannot be written, is among `inputs`, or is not the tool's own.
RunFiles tune_files(const Given& output, const Given& header, const std::string& title,
                    std::vector<NamedFile> inputs, bool json, bool with_macros = false);
RunFiles sweep_files(const Given& output, const std::string& title,
                     const std::vector<NamedFile>& inputs, bool json);

}  // namespace rvvtune
