#include "report/merge.h"

#include "cli/workload_options.h"
#include "output/run_files.h"

namespace rvvtune {
namespace {

struct MergeOptions {
  std::vector<std::string> reports;
  Given output;
  Given header;
  bool json = false;
};

int merge(const MergeOptions& given) {
  const Report merged = merge_reports(mapped(given.reports, load_report));
  const std::string title = (merged.model.empty() ? "layers" : merged.model) + "-merged";
  const RunFiles files = tune_files(given.output, given.header, title, {}, given.json);
  return show_report(merged, files.outputs.prints_json(), files.save(merged));
}

}  // namespace

void add_merge(Command& command) {
  MergeOptions& given = command.runs(merge);
  command.add("REPORT", &given.reports, "FILE", "Of one machine and one build").required = true;
  add_tune_files(command, given.output, given.header);
  command.add_flag("--json", &given.json, "Print the report in place of the table");
}

}  // namespace rvvtune
