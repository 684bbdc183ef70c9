// A process cannot come back from a class of cores that it has entered, so deploy tunes there
// through `tune`.
#include "machine/subprocess.h"
#include "run/deploy.h"
#include "run/signals.h"

namespace rvvtune {

std::optional<Report> tune_in_child(const DeployRequest& request, const CoreClass& cores,
                                    double seconds) {
  std::vector<std::int64_t> rows;
  for (const Job& job : request.chosen.jobs()) {
    add_once(rows, job.problem.m);
  }
  const std::filesystem::path report = request.work / std::filesystem::path(kChildJournal).stem();
  std::vector<std::string> command{
      std::filesystem::read_symlink("/proc/self/exe"),
      "tune",
      fmt::format("--cores={}", cores.kind),
      "--model=" + request.model_file,
      "--m=" + joined(rows, ","),
      fmt::format("--tokens={},{}", request.tokens.prompt, request.tokens.generated),
      "--peer=ggml",
      fmt::format("--budget={:.3f}s", std::max(seconds, 0.001)),
      "--output=" + report.string()};
  if (request.llama_folder) {
    command.push_back("--llama=" + *request.llama_folder);
  }
  if (std::filesystem::exists(request.work / kChildJournal)) {
    command.emplace_back("--resume");
  }
  std::filesystem::remove(report);
  catch_interrupts();
  try {
    const Finished finished = run_process(command, {}, [](pid_t /*child*/) { check_in(); });
    check_in();
    if (!std::filesystem::exists(report)) {
      throw InputError("tuning on the {} cores ended with {}: {}", cores.kind,
                       describe_status(finished.status),
                       last_line_of(finished.err, "rvvgemm-tune:"));
    }
  } catch (const Interruption&) {
    return std::nullopt;
  }
  return load_report(report);
}

}  // namespace rvvtune
