#include "run/deploy.h"

#include <fcntl.h>
#include <sys/file.h>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/peer_options.h"
#include "driver/tuning_file.h"
#include "llama/launcher.h"
#include "run/console.h"

namespace rvvtune {
namespace {

struct DeployOptions {
  Given model;
  Given output;
  Given llama;
  Given budget;
  Given tokens;
  bool json = false;
};

// llama.cpp's experts are another operation, which the back end leaves alone.
Chosen jobs_for_request(const std::string& file, const Tokens& tokens) {
  const auto model = std::make_shared<Model>(load_model_with_notes(file, {}));
  if (!model->is_gguf) {
    throw InputError("--model: {} is no GGUF file, and llama.cpp runs no other", file);
  }
  std::vector<Layer> layers = model->layers;
  std::erase_if(layers, [](const Layer& layer) { return layer.role.starts_with("expert"); });
  Selection selection{.rows = {1},
                      .decode = tokens.generated != 0,
                      .formats = FormatOptions().formats(model.get()),
                      .tokens = tokens,
                      .engine = model->engine};
  selection.decode = selection.decode || tokens.prompt == 1;
  if (tokens.prompt > 1) {
    selection.rows.push_back(std::min(tokens.prompt, model->engine.most_rows));
  }
  return {model->name, select_jobs(layers, selection), model};
}

bool holds(const std::filesystem::path& file, std::string_view mark) {
  return std::filesystem::is_regular_file(file) &&
         read_file(file, kMostReportBytes).find(mark) != std::string::npos;
}

// The folder may hold other things of the user's.
void require_only_ours_replaced(const std::filesystem::path& folder) {
  for (const auto& [name, mark] : std::initializer_list<std::pair<const char*, std::string_view>>{
           {kDeployedLauncher, kLauncherMark},
           {kDeployedReport, R"("deployment")"},
           {kDeployedTuning, rvvgemm::kTuningFileOpening},
           {kDeployedBackEnd, "rvvgemm: "}}) {
    if (std::filesystem::exists(folder / name) && !holds(folder / name, mark)) {
      throw InputError("{} would be replaced, and deploy did not write it; give another --output",
                       (folder / name).string());
    }
  }
}

// It lasts until the process ends.
void lock_folder(const std::filesystem::path& folder) {
  if (flock(open(folder.c_str(), O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    throw InputError("another deploy is writing {}; wait for it, or give another --output",
                     folder.string());
  }
}

int deploy(const DeployOptions& given) {
  const Tokens tokens = given.tokens ? parse_tokens(*given.tokens) : Tokens();
  const double budget = parse_seconds("--budget", given.budget.value_or("4m"));
  const Chosen chosen = jobs_for_request(*given.model, tokens);
  const Installation llama = find_llama(given.llama);
  llama.require("llama-debug");
  const Kit kit(std::nullopt, "deploy");

  if (given.output->empty() || *given.output == "-" ||
      (std::filesystem::exists(*given.output) && !std::filesystem::is_directory(*given.output))) {
    throw InputError("--output: \"{}\" is no folder; name one, which need not exist yet",
                     *given.output);
  }
  const std::filesystem::path folder = *given.output;
  require_only_ours_replaced(folder);
  std::filesystem::create_directories((folder / kDeployedBackEnd).parent_path());
  lock_folder(folder);
  std::vector<NamedFile> files;
  for (const char* const name :
       {kDeployedBackEnd, kDeployedTuning, kDeployedLauncher, kDeployedReport}) {
    files.push_back({name, folder / name});
  }
  const Outputs outputs(files, with_files_of({chosen.source.get()}, {}), given.json);
  const bool was_complete = holds(folder / kDeployedReport, R"("interrupted": false)");

  const std::filesystem::path work = std::filesystem::absolute(folder / ".rvvgemm-unfinished");
  const std::string gguf = std::filesystem::absolute(chosen.source->files.front());
  const auto [report, texts] = run_deploy({gguf, chosen, tokens, budget, llama, work}, kit);
  if (report.interrupted && was_complete) {
    print_note(
        fmt::format("interrupted: {} is as it was, and the same command carries on from here",
                    folder.string()));
    return kExitInterrupted;
  }
  outputs.write(texts);
  using std::filesystem::perms;
  std::filesystem::permissions(folder / kDeployedLauncher,
                               perms::owner_exec | perms::group_exec | perms::others_exec,
                               std::filesystem::perm_options::add);
  const int status = show_report(report, outputs.prints_json());
  print_note("report: " + (folder / kDeployedReport).string());
  if (report.interrupted) {
    print_note("interrupted: the same command carries on from here");
    return status;
  }
  std::filesystem::remove_all(work);
  print_note(fmt::format("To use it: {} llama-server -m {}", (folder / kDeployedLauncher).string(),
                         *given.model));
  return report.deployment->logits_disagree() ? kExitFailed : status;
}

}  // namespace

Command add_deploy(CLI::App& command) {
  const auto given = std::make_shared<DeployOptions>();
  add_given(command, "--model", given->model, "FILE", "The GGUF file")->required();
  add_given(command, "--tokens", given->tokens, "PROMPT,GENERATED",
            "The request to be fast for (default: 512,128)");
  add_llama(command, given->llama);
  add_given(command, "--budget", given->budget, "TIME",
            "For the whole job; building and six rounds are never cut (default: 4m)");
  add_given(command, "--output", given->output, "FOLDER",
            "Gets the script run, the report and all that they need")
      ->required();
  command.add_flag("--json", given->json, "Print the report in place of the table");
  // The program starts again with this after a kernel's crash, and deploy resumes in any case.
  command.add_flag("--resume")->group("");
  return [given] { return deploy(*given); };
}

}  // namespace rvvtune
