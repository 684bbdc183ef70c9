// A report as Google Benchmark's JSON, for github-action-benchmark and Bencher.
#pragma once

#include <string>
#include <vector>

#include "report/report.h"

namespace rvvtune {

// One benchmark for each result and each of its baselines. Results that failed verification are
// left out.
std::string gbench_json(const Report& report);

// A sentence for each result that it leaves out.
std::vector<std::string> gbench_omissions(const Report& report);

}  // namespace rvvtune
