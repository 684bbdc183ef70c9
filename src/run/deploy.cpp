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
constexpr double kLeastShare = 0.5;  // of the budget, for what follows the build
constexpr const char* kJournal = "journal";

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

// What came of one class of cores.
struct Outcome {
  Report report;
  Launcher launcher;
  Deployment found;
  std::string tuning = {};

  [[nodiscard]] double speed_up() const {
    return found.ours.runs.empty() ? 0 : found.speed_up(&EngineRun::request_ns).median;
  }

  // For the report of another class.
  [[nodiscard]] std::string summary() const {
    const std::string& kind = report.machine.core_class;
    if (found.logits_disagree()) {
      return fmt::format("on the {} cores, the back end gives other logits", kind);
    }
    return speed_up() == 0
               ? fmt::format("on the {} cores, ggml is at least as fast for every weight", kind)
               : fmt::format(
                     "on the {} cores, ours ran the request at {:.2f} times the stock engine's "
                     "speed",
                     kind, speed_up());
  }
};

// Races the engine on the tuning in `outcome`, which is for the cores that its report names.
void race(const DeployRequest& request, const Machine& machine, double seconds, Outcome& outcome) {
  const Report& report = outcome.report;
  Deployment& found = outcome.found;
  Machine moved = machine;
  moved.topology.clusters = report.machine.clusters;
  moved.target.threads = report.machine.usable_threads.value();
  if (!interrupted() && std::ranges::count(report.results, true, &Result::verified) != 0) {
    renew(request.work, kDeployedTuning, outcome.tuning = tuning_file(report), {kRaceFile});
    race_engines(request, machine, moved, seconds, found);
  }
  found.judge();
  if (std::ranges::count(races_of(report.results), false, &WeightRace::leave_to_engine) == 0) {
    found.faster = false;
    found.verdict = "ggml is at least as fast for every weight, so run gives the stock engine.";
  }
}

class Deployer {
 public:
  Deployer(const DeployRequest& request, const Kit& kit)
      : request_(request),
        facts_(session_->race_ggml(kit, request.llama)),
        launcher_(kit, request.llama, facts_) {
    if (facts_.linked_in && request.work.string().find_first_of(":;") != std::string::npos) {
      throw InputError(
          "this llama.cpp cannot preload a file whose path holds : or ;, so give another --output");
    }
    std::filesystem::create_directories((request.work / kDeployedBackEnd).parent_path());
    request.llama.build_back_end(kit, facts_.commit, request.work / kDeployedBackEnd);
  }

  // The general cores come first, if at all.
  Outcome try_class(const CoreClass& cores, double seconds) {
    const Stopwatch watch;
    const bool moves = cores.entry != nullptr;
    DeployRequest request = request_;
    Outcome outcome{blank_, launcher_, {launcher_.loading(), request.tokens}};
    if (moves) {
      session_.reset();
      request.work /= cores.kind;
      std::filesystem::create_directories((request.work / kDeployedBackEnd).parent_path());
      std::filesystem::copy_file(request_.work / kDeployedBackEnd, request.work / kDeployedBackEnd,
                                 std::filesystem::copy_options::overwrite_existing);
      outcome.launcher.move_to(cores);
    }
    Destination(request.work / kDeployedLauncher).write(outcome.launcher.text(true, std::nullopt));
    require_both_work(request);

    print_note(fmt::format(
        "2/4 Tuning each kind of weight{}, and racing it against ggml",
        machine_.core_class.empty() ? "" : fmt::format(" on the {} cores", cores.kind)));
    renew(request.work, "job.json", job_, {kJournal, kChildJournal, kDeployedTuning});
    outcome.report = moves ? tune_in_child(request, cores, kTuningShare * seconds).value_or(blank_)
                           : tune_here(kTuningShare * seconds);
    race(request, machine_, seconds - watch.seconds(), outcome);
    return outcome;
  }

 private:
  Report tune_here(double seconds) {
    const std::filesystem::path journal = request_.work / kJournal;
    const TuneRequest tune{request_.chosen, std::nullopt, Space(machine_), {}, seconds};
    start_tune(*session_, tune);
    Report report = run_tune(*session_, tune, journal, std::filesystem::exists(journal));
    session_.reset();  // the engine is to have the memory and the cores
    return report;
  }

  const DeployRequest& request_;
  std::unique_ptr<Session> session_ = std::make_unique<Session>();
  Machine machine_ = session_->machine();
  EngineFacts facts_;
  Launcher launcher_;
  std::string job_ = job_text(*session_, request_, launcher_);
  Report blank_ = session_->make_report("deploy", request_.chosen, std::nullopt, {});
};

}  // namespace

Deployed run_deploy(const DeployRequest& request, const Kit& kit) {
  const Stopwatch watch;
  print_note(fmt::format("1/4 Building the back end for the llama.cpp in {}",
                         request.llama.programs.string()));
  Deployer deployer(request, kit);
  const double seconds =
      std::max(request.budget_seconds - watch.seconds(), kLeastShare * request.budget_seconds) /
      static_cast<double>(request.classes.size());
  Outcome best = deployer.try_class(request.classes.front(), seconds);
  for (std::size_t index = 1; index < request.classes.size() && !interrupted(); ++index) {
    try {
      Outcome other = deployer.try_class(request.classes[index], seconds);
      if (other.found.faster && (!best.found.faster || other.speed_up() > best.speed_up())) {
        std::swap(best, other);
      }
      if (!interrupted()) {
        best.report.notes.push_back(other.summary());
      }
    } catch (const InputError& error) {
      best.report.warnings.push_back(
          fmt::format("the {} cores were left out: {}", request.classes[index].kind, error.what()));
    }
  }

  auto& [report, launcher, found, tuning] = best;
  if (interrupted()) {
    found.faster = false;
    found.verdict = "It was interrupted, so run gives the stock engine.";
  }
  report.command = "deploy";
  report.interrupted = interrupted();
  report.deployment = found;
  Deployed deployed{
      report,
      {{kDeployedBackEnd, read_file(request.work / kDeployedBackEnd, kMostReportBytes)},
       {kDeployedLauncher, launcher.text(found.faster, found.ours)},
       {kDeployedReport, report_text(report)}}};
  if (!tuning.empty()) {
    deployed.files[kDeployedTuning] = tuning;
  }
  return deployed;
}

}  // namespace rvvtune
