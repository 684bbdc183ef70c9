#include "cli/kernel_options.h"
#include "cli/peer_options.h"
#include "cli/search_options.h"
#include "output/console.h"
#include "output/run_files.h"
#include "run/runs.h"

namespace rvvtune {
namespace {

struct TuneOptions {
  WorkloadOptions workload;
  SearchFlags search;
  KernelOptions kernel;
  PeerOptions peer;
  Given simulate;
  Given output;
  Given header;
  Given shard;
  bool resume = false;
  bool json = false;
  bool list_models = false;
};

std::string title_of(const Chosen& chosen, const TuneOptions& options,
                     const std::optional<Shard>& shard) {
  const WorkloadOptions& given = options.workload;
  const Problem& first = chosen.weights.front().jobs.front().problem;
  std::string title =
      chosen.model.empty()
          ? fmt::format("n{}-k{}", first.n, first.k)
          : fmt::format("{}-{}", chosen.model, given.shape.value_or(given.model ? "all" : "qkv"));
  for (const rvvgemm_dtype dtype : chosen.dtypes()) {
    title += fmt::format("-{}", dtype_name(dtype));
  }
  title += options.search.for_sglang() ? "-sglang" : "";
  title +=
      options.kernel.file ? "-" + std::filesystem::path(*options.kernel.file).stem().string() : "";
  return shard ? fmt::format("{}-shard-{}-of-{}", title, shard->index, shard->count) : title;
}

}  // namespace

int tune_command(Command& command) {
  TuneOptions given;
  given.workload.add_to(command);
  command.add("--cache", &given.workload.cache, "MODE", "cold (default) or warm weights");
  command.add("--tokens", &given.workload.tokens, "PROMPT,GENERATED",
              "The request whose time a layer's layout is chosen for (default: 512,128)");
  given.search.add_to(command);
  given.kernel.add_to(command);
  given.peer.add_to(command);
  add_machine(command, given.simulate);
  command.add("--shard", &given.shard, "I/N",
              "Tune only the I-th of N shares of the layers, from 1; merge joins the reports");
  add_tune_files(command, given.output, given.header);
  command.add_flag("--resume", &given.resume,
                   "Carry on from the journal of the same command, or search further with a larger "
                   "--budget or --trials");
  command.add_flag("--json", &given.json, "Print the report in place of the table");
  command.add_flag("--list-models", &given.list_models, "Print the presets, and do nothing else");
  command.parse();

  if (given.list_models) {
    return list_models(given.json);
  }
  if (given.kernel.file && (given.shard || given.search.for_sglang())) {
    throw InputError(
        "--kernel has one winner for all layers, so it goes with neither --shard nor --space "
        "sglang");
  }
  const auto shard = given.shard ? std::optional(parse_shard(*given.shard)) : std::nullopt;
  Session session(given.simulate);
  given.peer.prepare(session, given.kernel.file.has_value(), given.workload.format);
  const Space space = given.search.space(session);
  given.kernel.build(session, given.workload.format);
  const bool has_kernel = session.kernel() != nullptr;
  const Chosen whole = given.workload.choose_jobs();
  const TuneRequest request{
      whole, shard, space, given.search.options(session, space),
      // Without --budget no clock bounds a modelled search, so it gives the same bytes on any
      // machine.
      session.modelled() && !given.search.budget ? std::nullopt : given.search.budget_seconds()};
  given.peer.start(session, whole.jobs());
  if (!has_kernel) {
    start_tune(session, request);
  }
  const RunFiles files = tune_files(
      given.output, given.header, title_of(whole, given, shard),
      session.inputs(
          whole.source.get(),
          {"the search space", given.search.for_sglang() ? std::nullopt : given.search.space_file}),
      given.json, has_kernel);
  const std::size_t jobs = request.own_share().jobs().size();
  session.note_short_budget(request.budget_seconds, jobs * session.kernel_points());
  const Report report = has_kernel ? run_kernel_tune(session, request, files.journal, given.resume)
                                   : run_tune(session, request, files.journal, given.resume);
  const bool worth_saving =
      !has_kernel || !report.results.empty();  // else earlier files are worth more
  const int status = show_report(report, files.outputs.prints_json(),
                                 worth_saving ? files.save(report) : std::vector<std::string>());
  if (given.search.for_sglang()) {
    print_note(
        "SGLang takes one setting for all layers: rvvgemm-tune export REPORT --format sglang picks "
        "it");
  }
  if (report.interrupted) {
    print_note(
        "interrupted: this is the best so far, and the same command with --resume carries on");
  }
  return status == kExitFine && report.results.size() != jobs ? kExitFailed : status;
}

}  // namespace rvvtune
