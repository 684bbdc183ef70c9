#include "report/merge.h"

#include "cli/commands.h"
#include "cli/tune_files.h"

namespace rvvtune {
namespace {

struct MergeOptions {
  std::vector<std::string> reports;
  Given output;
  Given header;
  bool json = false;
};

int merge(const MergeOptions& given) {
  std::vector<Report> reports;
  reports.reserve(given.reports.size());
  for (const std::string& path : given.reports) {
    reports.push_back(load_report(path));
  }
  const Report merged = merge_reports(reports);
  const std::string title = (merged.model.empty() ? "layers" : merged.model) + "-merged";
  return save_and_show(merged,
                       choose_tune_files(given.output, given.header, title, {}, given.json));
}

}  // namespace

Command add_merge(CLI::App& command) {
  const auto given = std::make_shared<MergeOptions>();
  command.add_option("REPORT", given->reports, "Of one machine and one build")->required();
  add_tune_files(command, given->output, given->header);
  command.add_flag("--json", given->json, "Print the report in place of the table");
  return [given] { return merge(*given); };
}

}  // namespace rvvtune
