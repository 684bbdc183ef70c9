// A report as Google Benchmark's JSON, for github-action-benchmark and Bencher.
#pragma once

#include <string>

#include "report/report.h"

namespace rvvtune {

// One benchmark for each result and each of its baselines. Results that failed verification are
// left out.
std::string gbench_json(const Report& report);

}  // namespace rvvtune
