#include "run/deploy.h"

#include "export/formats.h"
#include "input/record.h"
#include "llama/launcher.h"
#include "output/console.h"
#include "result/races.h"
#include "run/runs.h"
#include "run/signals.h"

namespace rvvtune {
namespace {

constexpr double kTuningShare = 0.3;

// Writes `file` in the folder of the work. If that changes it, what was `built_on` it is of no use.
void renew(const std::filesystem::path& work, const char* file, const std::string& text,
           std::initializer_list<const char*> built_on) {
  if (!std::filesystem::exists(work / file) || read_file(work / file, kMostSettingsBytes) != text) {
    for (const char* const stale : built_on) {
      std::filesystem::remove(work / stale);
    }
    Destination(work / file).write(text);
  }
}

std::string job_text(const Session& session, const DeployRequest& request,
                     const Launcher& launcher) {
  const TunedRun run{session.machine_record(), session.build(), request.chosen.jobs()};
  return json_text({{"run", json_of(run)},
                    {"engine", launcher.engine_checksum()},
                    {"model", request.chosen.model},
                    {"tokens", {request.tokens.prompt, request.tokens.generated}}},
                   1);
}

}  // namespace

Deployed run_deploy(const DeployRequest& request, const Kit& kit) {
  const Stopwatch watch;
  const std::filesystem::path& work = request.work;
  auto session = std::make_unique<Session>();
  const Machine machine = session->machine();

  print_note(fmt::format("1/4 Building the back end for the llama.cpp in {}",
                         request.llama.programs.string()));
  const EngineFacts facts = session->race_ggml(kit, request.llama);
  const Launcher launcher(kit, request.llama, facts);
  if (facts.linked_in && work.string().find_first_of(":;") != std::string::npos) {
    throw InputError(
        "this llama.cpp cannot preload a file whose path holds : or ;, so give another --output");
  }
  std::filesystem::create_directories((work / kDeployedBackEnd).parent_path());
  request.llama.build_back_end(kit, facts.commit, work / kDeployedBackEnd);
  Destination(work / kDeployedLauncher).write(launcher.text(true, std::nullopt));
  require_both_work(request);

  print_note("2/4 Tuning each kind of weight, and racing it against ggml");
  renew(work, "job.json", job_text(*session, request, launcher), {"journal", kDeployedTuning});
  const TuneRequest tune{
      request.chosen, std::nullopt, Space(machine), {}, kTuningShare * request.budget_seconds};
  start_tune(*session, tune);
  Report report =
      run_tune(*session, tune, work / "journal", std::filesystem::exists(work / "journal"));
  session.reset();  // the engine is to have the memory and the cores

  Deployment found{launcher.loading(), request.tokens};
  Deployed deployed;
  const bool takes_any =
      std::ranges::count(races_of(report.results), false, &WeightRace::leave_to_engine) != 0;
  if (!interrupted() && std::ranges::count(report.results, true, &Result::verified) != 0) {
    renew(work, kDeployedTuning, deployed.files[kDeployedTuning] = tuning_file(report),
          {kRaceFile});
    race_engines(request, machine, request.budget_seconds - watch.seconds(), found);
  }
  found.judge();
  if (interrupted() || !takes_any) {
    found.faster = false;
    found.verdict = fmt::format(
        "{}, so run gives the stock engine.",
        interrupted() ? "It was interrupted" : "ggml is at least as fast for every weight");
  }
  report.command = "deploy";
  report.interrupted = interrupted();
  report.deployment = found;
  deployed.files[kDeployedBackEnd] = read_file(work / kDeployedBackEnd, kMostReportBytes);
  deployed.files[kDeployedLauncher] = launcher.text(found.faster, found.ours);
  deployed.files[kDeployedReport] = report_text(report);
  deployed.report = std::move(report);
  return deployed;
}

}  // namespace rvvtune
