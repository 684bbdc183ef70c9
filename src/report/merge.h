// Joins the shards of a run, or separate runs, into one report.
#pragma once

#include "report/report.h"

namespace rvvtune {

// Of at least one report. Where two have the same problem, the later one's result stays, with a
// warning. Throws InputError if their machines, builds or kinds of timing differ, if a shard is
// missing, or if a weight would have two layouts.
Report merge_reports(const std::vector<Report>& reports);

}  // namespace rvvtune
