#include "run/deploy.h"

#include "cli/peer_options.h"
#include "output/console.h"

namespace rvvtune {
namespace {

Chosen jobs_for_request(const std::string& file, const Tokens& tokens) {
  const auto model = std::make_shared<Model>(load_model_with_notes(file, {}));
  if (!model->is_gguf) {
    throw InputError("--model: {} is no GGUF file, and llama.cpp runs no other", file);
  }
  Selection selection{.rows = {1},
                      .decode = tokens.generated != 0 || tokens.prompt == 1,
                      .formats = FormatOptions().formats(model.get()),
                      .tokens = tokens,
                      .engine = model->engine};
  if (tokens.prompt > 1) {
    selection.rows.push_back(std::min(tokens.prompt, model->engine.most_rows));
  }
  return {model->name, select_jobs(model->layers, selection), model};
}

// Without --cores, all that can be reached.
std::vector<CoreClass> classes_to_try(const Given& kind) {
  if (own_class().entry != nullptr) {
    throw InputError(
        "deploy races the engine as it starts from an ordinary shell, and this one is on the {} "
        "cores; start it from another, with --cores {}",
        own_class().kind, own_class().kind);
  }
  if (kind) {
    return {class_to_enter(*kind).value_or(CoreClass())};
  }
  std::vector<CoreClass> classes(1);
  for (const CoreClass& one : special_classes()) {
    if (const std::string obstacle = obstacle_to(one); obstacle.empty()) {
      classes.push_back(one);
    } else {
      print_note("note: " + obstacle);
    }
  }
  return classes;
}

// What a PC gains says nothing about a board.
void point_to_the_model(const std::string& file, const Given& sources) {
  if (rvvgemm::this_cpu().harts_with_isa == 0 && !rvvgemm::is_emulated()) {
    print_note(fmt::format(
        "This is no RISC-V machine. To see what a board would gain: rvvgemm-tune model --model {} "
        "--engine llama.cpp --peer ggml --simulate {}{}",
        shell_word(file), kUsualBoard, sources ? " --llama " + shell_word(*sources) : ""));
  }
}

}  // namespace

int deploy_command(Command& command) {
  Given model;
  Given output;
  Given sources;
  Seconds budget;
  Given request;
  Given cores;
  bool json = false;
  bool resume = false;
  command.add("--model", &model, "FILE", "The GGUF file").required = true;
  command.add("--tokens", &request, "PROMPT,GENERATED",
              "The request to be fast for (default: 512,128)");
  add_llama(command, sources);
  command.add("--cores", &cores, "CLASS",
              "general, or ai for the A100 cores of a SpacemiT K3 (default: the faster of both)");
  command.add("--budget", &budget, "TIME",
              "For the whole job; building and six rounds are never cut (default: 4m)");
  command
      .add("--output", &output, "FOLDER", "Gets the script run, the report and all that they need")
      .required = true;
  command.add_flag("--json", &json, "Print the report in place of the table");
  // The program starts again with this after a kernel's crash, and deploy resumes in any case.
  command.add_flag("--resume", &resume, "").group = "";
  command.parse();

  const Tokens tokens = request ? parse_tokens(*request) : Tokens();
  const std::vector<CoreClass> classes = classes_to_try(cores);
  const Chosen chosen = jobs_for_request(*model, tokens);
  point_to_the_model(*model, sources);
  const Installation llama = find_llama(sources);
  llama.require("llama-debug");
  const Kit kit(std::nullopt, "deploy");

  const std::filesystem::path folder = *output;
  const Outputs outputs = deployed_files(folder, with_files_of(chosen.source.get(), {}), json);
  const bool was_complete = holds_complete_deployment(folder);

  const std::filesystem::path work = std::filesystem::absolute(folder / ".rvvgemm-unfinished");
  const std::string gguf = std::filesystem::absolute(chosen.source->files.front());
  const auto [report, texts] = run_deploy(
      {gguf, chosen, tokens, budget.value_or(4 * 60), llama, sources, classes, work}, kit);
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
  const int status = show_report(report, outputs.prints_json(),
                                 {"report: " + (folder / kDeployedReport).string()});
  if (report.interrupted) {
    print_note("interrupted: the same command carries on from here");
    return status;
  }
  std::filesystem::remove_all(work);
  print_note(fmt::format("To use it: {} llama-server -m {}", (folder / kDeployedLauncher).string(),
                         *model));
  return report.deployment->logits_disagree() ? kExitFailed : status;
}

}  // namespace rvvtune
