#include "output/deployed_files.h"

#include <fcntl.h>
#include <sys/file.h>

#include "driver/tuning_file.h"
#include "llama/launcher.h"

namespace rvvtune {

static bool holds(const std::filesystem::path& file, std::string_view mark) {
  return std::filesystem::is_regular_file(file) &&
         read_file(file, kMostReportBytes).find(mark) != std::string::npos;
}

Outputs deployed_files(const std::filesystem::path& folder, const std::vector<NamedFile>& inputs,
                       bool json) {
  if (folder.empty() || folder == "-" ||
      (std::filesystem::exists(folder) && !std::filesystem::is_directory(folder))) {
    throw InputError("--output: \"{}\" is no folder; name one, which need not exist yet",
                     folder.string());
  }
  std::vector<NamedFile> files;
  for (const auto& [name, mark] : std::initializer_list<std::pair<const char*, std::string_view>>{
           {kDeployedBackEnd, "rvvgemm: "},
           {kDeployedTuning, rvvgemm::kTuningFileOpening},
           {kDeployedLauncher, kLauncherMark},
           {kDeployedReport, R"("deployment")"}}) {
    if (std::filesystem::exists(folder / name) && !holds(folder / name, mark)) {
      throw InputError("{} would be replaced, and deploy did not write it; give another --output",
                       (folder / name).string());
    }
    files.push_back({name, folder / name});
  }
  std::filesystem::create_directories((folder / kDeployedBackEnd).parent_path());
  if (flock(open(folder.c_str(), O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    throw InputError("another deploy is writing {}; wait for it, or give another --output",
                     folder.string());
  }
  return {files, inputs, json};
}

bool holds_complete_deployment(const std::filesystem::path& folder) {
  return holds(folder / kDeployedReport, R"("interrupted": false)");
}

}  // namespace rvvtune
