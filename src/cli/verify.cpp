#include "cli/kernel_options.h"
#include "input/record.h"
#include "output/console.h"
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

// Writes and prints the checks, and the points of a user's kernel if it has one.
void show_checks(const Session& session, const Outputs& outputs, bool passed,
                 const std::vector<Check>& checks) {
  Json json = {{"verified", passed}, {"machine", json_of(session.machine_record())}};
  Document document = verification_table(checks);
  if (const UserKernel* const kernel = session.kernel()) {
    json["user_kernel"] = json_of(kernel->record());
    document.add(kernel_points_table(kernel->record(), "passed"));
  }
  json["results"] = json_of(checks);
  outputs.write({{kTheReport, readable_json(json)}});
  print_result(outputs.prints_json() ? readable_json(json) : document.text());
}

// Each point against the contract, which includes the tile's edges, and then on any problems given.
int verify_kernel(const VerifyOptions& given) {
  Session session(given.simulate);
  WorkloadOptions workload = given.workload;
  given.kernel.build(session, workload.format);
  const ConfigChoice choice(session, given.config, parse_threads(given.threads));
  const Chosen chosen = given.workload.any() || given.config ? workload.choose_jobs() : Chosen();
  const Outputs outputs({{kTheReport, given.output}},
                        session.inputs(chosen.source.get(), choice.as_input()), given.json);
  const std::vector<Check> checks = run_kernel_checks(session, chosen, choice);
  const std::vector<KernelPoint>& points = session.kernel()->record().points;
  const bool passed =
      std::ranges::count(points, KernelStatus::sound, &KernelPoint::status) == std::ssize(points);
  show_checks(session, outputs, passed, checks);
  return passed
             ? kExitFine
             : (std::ranges::any_of(points, &KernelPoint::is_faulty) ? kExitFailed : kExitBadInput);
}

}  // namespace

int verify_command(Command& command) {
  VerifyOptions given;
  command.footer =
      "With no problem and no config, it checks every kernel on the edges of its tile.";
  given.workload.add_to(command);
  add_reference(command, given.reference);
  command.add("--config", &given.config, "CONFIG",
              "As for bench (default: both default and sglang)");
  command.add("--threads", &given.threads, "N", "For the configs");
  given.kernel.add_to(command);
  add_machine(command, given.simulate);
  command.add("--output", &given.output, "FILE", "Write the JSON");
  command.add_flag("--json", &given.json, "Print JSON in place of the table");
  command.parse();

  if (given.kernel.file || !given.kernel.macros.empty()) {
    return verify_kernel(given);
  }
  if (given.simulate) {
    throw InputError(
        "verify takes --simulate only with --kernel; scripts/run verify checks our own under QEMU");
  }
  Session session;
  print_notes("warning: ", session.machine().warnings());
  WorkloadOptions problem_only = given.workload;
  problem_only.format = {};
  Chosen chosen;
  NamedFile report_of_config;
  std::vector<Check> checks;
  if (problem_only.any() || given.config) {
    const std::optional<int> threads = parse_threads(given.threads);
    const ConfigChoice choice(session, given.config, threads);
    const ConfigChoice sglang(session, "sglang", threads);
    report_of_config = choice.as_input();
    given.workload.merges_twins = false;  // each has weights of its own
    chosen = given.workload.choose_jobs(choice);
    if (given.workload.format.has_recipe() && chosen.source->has_weights) {
      throw InputError(
          "verify checks a checkpoint's own weights, so it takes no recipe with one; give the file "
          "that llama-quantize makes of it");
    }
    for (const Job& job : chosen.jobs()) {
      checks.push_back({job.layer, job.problem, choice.for_problem(job.problem).config});
      if (!given.config) {
        checks.push_back({job.layer, job.problem, sglang.for_problem(job.problem).config});
      }
    }
  } else {
    checks = edge_checks(session.target(), formats_to_check(given.workload.format),
                         parse_threads(given.threads).value_or(1));
  }
  const Model* const model = chosen.source.get();
  const std::optional<Model> loaded = load_reference(given.reference, model);
  const Model* const reference = loaded ? &*loaded : nullptr;
  const Outputs outputs({{kTheReport, given.output}},
                        with_files_of(reference, session.inputs(model, report_of_config)),
                        given.json);
  run_checks(session.machine(), model, reference, checks);
  if (model != nullptr && model->has_weights &&
      !std::ranges::all_of(checks, [](const Check& check) { return check.real.has_value(); })) {
    print_note(
        "note: some weights are seeded, since the checkpoint's cannot be read as that dtype; "
        "--reference gives floats to quantise");
  }
  const bool passed = std::ranges::all_of(checks, &Verdict::passed, &Check::verdict);
  show_checks(session, outputs, passed, checks);
  return passed ? kExitFine : kExitFailed;
}

}  // namespace rvvtune
