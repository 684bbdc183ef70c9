#include <algorithm>

#include "cli/commands.h"
#include "cli/config_choice.h"
#include "cli/console.h"
#include "cli/outputs.h"
#include "input/error.h"
#include "machine/memory.h"
#include "measure/clock_source.h"
#include "measure/edge_cases.h"
#include "report/readable_json.h"
#include "report/verification_table.h"

namespace rvvtune {
namespace {

struct VerifyOptions {
  WorkloadOptions workload;
  Given config;
  Given threads;
  Given output;
  bool json = false;
};

struct Check {
  std::string layer;
  Problem problem;
  Config config;
};

std::vector<Check> checks_of_every_kernel(const VerifyOptions& given, const Target& target) {
  FormatOptions formats = given.workload.format;
  formats.dtype = formats.dtype.value_or(fmt::to_string(fmt::join(dtype_names(), ",")));
  std::vector<Check> checks;
  for (const Format& format : formats.formats(std::nullopt)) {
    if (!rvvgemm::takes(format.dtype, format.x_type) && !given.workload.format.dtype) {
      continue;
    }
    check_problem(problem_of({"edge", 1, 1, false, 1, false}, format, 1, false));
    for (Config config : every_kernel(target, format)) {
      config.threads = parse_threads(given.threads).value_or(1);
      for (const Problem& problem : edge_problems(config, format)) {
        checks.push_back({"edges", problem, config});
      }
    }
  }
  return checks;
}

std::vector<Check> checks_of_problems(const VerifyOptions& given, Session& session,
                                      std::vector<NamedFile>& inputs) {
  std::vector<ConfigChoice> choices;
  for (const std::string& text :
       given.config ? std::vector{*given.config} : std::vector<std::string>{"default", "sglang"}) {
    choices.emplace_back(session, text, parse_threads(given.threads));
  }
  const bool replays = choices.front().is_report() && !given.workload.any();
  const Chosen chosen =
      replays ? choices.front().jobs_of_report(std::nullopt) : given.workload.choose_jobs();
  inputs = {{"the model's config", chosen.model_file},
            {"the report of --config", choices.front().is_report() ? given.config : std::nullopt}};
  std::vector<Check> checks;
  for (const WeightJobs& weight : chosen.weights) {
    for (const Job& job : weight.jobs) {
      for (const ConfigChoice& choice : choices) {
        checks.push_back({job.layer, job.problem, choice.for_problem(job.problem).config});
      }
    }
  }
  return checks;
}

int verify(const VerifyOptions& given) {
  Session session;
  WorkloadOptions problem_only = given.workload;
  problem_only.format = {};
  std::vector<NamedFile> inputs;
  const std::vector<Check> checks = problem_only.any() || given.config
                                        ? checks_of_problems(given, session, inputs)
                                        : checks_of_every_kernel(given, session.target());
  const Outputs outputs({{kTheReport, given.output}}, inputs, given.json);
  // Whole on silicon, up to minutes of work. QEMU would take hours over a model.
  const double most_macs = reference_macs(session.machine(), session.machine().emulated ? 3 : 60);
  for (const Check& check : checks) {
    const Problem reduced = reduced_problem(check.problem, check.config, most_macs);
    if (check.layer != "edges") {
      require_memory(std::max(check.problem.operand_bytes(), verification_bytes(reduced)),
                     describe(check.problem));
    }
  }

  Verifier verifier(most_macs);
  Json results = Json::array();
  bool passed = true;
  for (const Check& check : checks) {
    print_progress("verifying " + describe(check.problem),
                   static_cast<double>(results.size()) / static_cast<double>(checks.size()),
                   std::nullopt);
    const Verdict verdict = verifier.verify(check.problem, check.config);
    passed = passed && verdict.passed();
    Json result = {{"layer", check.layer}};
    result.update(problem_json(check.problem));
    result["kernel"] =
        rvvgemm::kernel_name(plan_of(session.target(), check.problem, check.config)).data();
    result["config"] = config_json(check.config);
    result["verified"] = verdict.passed();
    result.update(verdict_json(verdict));
    results.push_back(std::move(result));
  }
  const Json json = {
      {"verified", passed}, {"machine", session.machine_json()}, {"results", results}};
  outputs.write({{kTheReport, readable_json(json)}});
  print_result(outputs.prints_json() ? readable_json(json) : verification_table(results));
  return passed ? kExitFine : kExitFailed;
}

}  // namespace

Command add_verify(CLI::App& command) {
  const auto given = std::make_shared<VerifyOptions>();
  command.footer("With no problem and no config, it checks every kernel on the edges of its tile.");
  given->workload.add_to(command);
  add_given(command, "--config", given->config, "CONFIG",
            "As for bench (default: both default and sglang)");
  add_given(command, "--threads", given->threads, "N", "For the configs");
  add_given(command, "--output", given->output, "FILE", "Write the JSON");
  command.add_flag("--json", given->json, "Print JSON in place of the table");
  return [given] { return verify(*given); };
}

}  // namespace rvvtune
