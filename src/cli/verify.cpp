#include "cli/kernel_options.h"
#include "input/record.h"
#include "output/console.h"
#include "report/readable_json.h"
#include "report/summary.h"
#include "run/runs.h"

namespace rvvtune {
namespace {

struct VerifyOptions {
  WorkloadOptions workload;
  KernelOptions kernel;
  Given simulate;
  Given reference;
  Given config;
  Given threads;
  Given output;
  bool json = false;
};

// Without --dtype, all that take the activations.
std::vector<Format> formats_to_check(FormatOptions given) {
  const bool named = given.dtype.has_value();
  given.dtype = given.dtype.value_or(joined(dtype_names(), ","));
  std::vector<Format> formats = given.formats();
  std::erase_if(formats, [named](const Format& format) {
    return !named && !rvvgemm::format_of(format.dtype).x_types.has(format.x_type);
  });
  return formats;
}

std::vector<Check> checks_of_problems(const VerifyOptions& given, Session& session,
                                      std::shared_ptr<const Model>& model,
                                      std::vector<NamedFile>& inputs) {
  std::vector<ConfigChoice> choices;
  for (const std::string& text :
       given.config ? std::vector{*given.config} : std::vector<std::string>{"default", "sglang"}) {
    choices.emplace_back(session, text, parse_threads(given.threads));
  }
  WorkloadOptions workload = given.workload;
  workload.merges_twins = false;  // each has weights of its own
  const Chosen chosen = workload.choose_jobs(choices.front());
  model = chosen.source;
  inputs = {{"the report of --config", choices.front().is_report() ? given.config : std::nullopt}};
  std::vector<Check> checks;
  for (const Job& job : chosen.jobs()) {
    for (const ConfigChoice& choice : choices) {
      checks.push_back({job.layer, job.problem, choice.for_problem(job.problem).config});
    }
  }
  return checks;
}

// Each point against the contract, which includes the tile's edges, and then on any problems given.
int verify_kernel(const VerifyOptions& given) {
  Session session(given.simulate);
  WorkloadOptions workload = given.workload;
  const std::unique_ptr<UserKernel> kernel = given.kernel.build(session, workload.format);
  const ConfigChoice choice(session, given.config.value_or("default"),
                            parse_threads(given.threads));
  const Chosen chosen = given.workload.any() || given.config ? workload.choose_jobs() : Chosen();
  const Outputs outputs(
      {{kTheReport, given.output}},
      with_files_of({chosen.source.get()},
                    {given.kernel.as_input(),
                     {kTheProfile, session.profile_file()},
                     {"the report of --config", choice.is_report() ? given.config : std::nullopt}}),
      given.json);
  const std::vector<Check> checks = run_kernel_checks(session, chosen, choice, *kernel);
  const std::vector<KernelPoint>& points = kernel->record().points;
  const bool passed =
      std::ranges::count(points, KernelStatus::sound, &KernelPoint::status) == std::ssize(points);
  const Json json = {{"verified", passed},
                     {"machine", json_of(session.machine_record())},
                     {"user_kernel", json_of(kernel->record())},
                     {"results", json_of(checks)}};
  outputs.write({{kTheReport, readable_json(json)}});
  Document document = verification_table(checks);
  document.add(kernel_points_table(kernel->record(), "passed"));
  print_result(outputs.prints_json() ? readable_json(json) : document.text());
  return passed
             ? kExitFine
             : (std::ranges::any_of(points, &KernelPoint::is_faulty) ? kExitFailed : kExitBadInput);
}

int verify(const VerifyOptions& given) {
  if (given.kernel.file || !given.kernel.macros.empty()) {
    return verify_kernel(given);
  }
  if (given.simulate) {
    throw InputError(
        "verify takes --simulate only with --kernel; scripts/run verify checks our own under QEMU");
  }
  Session session;
  for (const std::string& warning : session.machine().warnings()) {
    print_note("warning: " + warning);
  }
  WorkloadOptions problem_only = given.workload;
  problem_only.format = {};
  std::shared_ptr<const Model> model;
  std::vector<NamedFile> inputs;
  std::vector<Check> checks =
      problem_only.any() || given.config
          ? checks_of_problems(given, session, model, inputs)
          : edge_checks(session.target(), formats_to_check(given.workload.format),
                        parse_threads(given.threads).value_or(1));
  const std::optional<Model> loaded = load_reference(given.reference, model.get());
  const Model* const reference = loaded ? &*loaded : nullptr;
  const Outputs outputs({{kTheReport, given.output}},
                        with_files_of({model.get(), reference}, inputs), given.json);
  if (model && model->has_weights) {
    run_real_checks(session.machine(), *model, reference, checks);
    if (!std::ranges::all_of(checks, [](const Check& check) { return check.real.has_value(); })) {
      print_note(
          "note: some weights are seeded, since the checkpoint's cannot be read as that dtype; "
          "--reference gives floats to quantise");
    }
  } else {
    run_checks(session.machine(), checks);
  }
  const bool passed = std::ranges::all_of(checks, &Verdict::passed, &Check::verdict);
  const Json json = {{"verified", passed},
                     {"machine", json_of(session.machine_record())},
                     {"results", json_of(checks)}};
  outputs.write({{kTheReport, readable_json(json)}});
  print_result(outputs.prints_json() ? readable_json(json) : verification_table(checks).text());
  return passed ? kExitFine : kExitFailed;
}

}  // namespace

void add_verify(Command& command) {
  VerifyOptions& given = command.runs(verify);
  command.footer =
      "With no problem and no config, it checks every kernel on the edges of its tile.";
  given.workload.add_to(command);
  add_reference(command, given.reference);
  command.add("--config", &given.config, "CONFIG",
              "As for bench (default: both default and sglang)");
  command.add("--threads", &given.threads, "N", "For the configs");
  given.kernel.add_to(command);
  add_simulate(command, given.simulate);
  command.add("--output", &given.output, "FILE", "Write the JSON");
  command.add_flag("--json", &given.json, "Print JSON in place of the table");
}

}  // namespace rvvtune
