#include "report/merge.h"

#include "cli/workload_options.h"
#include "output/run_files.h"

namespace rvvtune {

int merge_command(Command& command) {
  std::vector<std::string> reports;
  Given output;
  Given header;
  bool json = false;
  command.add("REPORT", &reports, "FILE", "Of one machine and one build");
  add_tune_files(command, output, header);
  command.add_flag("--json", &json, "Print the report in place of the table");
  command.parse();

  const Report merged = merge_reports(mapped(reports, load_report));
  const std::string title = (merged.model.empty() ? "layers" : merged.model) + "-merged";
  const RunFiles files = tune_files(output, header, title, {}, json);
  return show_report(merged, files.outputs.prints_json(), files.save(merged));
}

}  // namespace rvvtune
