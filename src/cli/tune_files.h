// Where a tuning run writes.
#pragma once

#include <filesystem>
#include <string>

#include "cli/workload_options.h"

namespace rvvtune {

struct TuneFiles {
  std::filesystem::path report;
  std::filesystem::path header;
  std::filesystem::path journal;
};

// What is not given goes beside the report, or under results/local/ with a name made from `title`,
// and over no earlier report. Throws InputError if one cannot be written.
TuneFiles choose_tune_files(const Given& output, const Given& header, const std::string& title);

}  // namespace rvvtune
