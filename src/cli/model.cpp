#include "cli/peer_options.h"
#include "machine/memory.h"
#include "output/console.h"
#include "report/summary.h"
#include "run/runs.h"

namespace rvvtune {
namespace {

struct ModelOptions {
  Given model;
  FormatOptions format;
  PeerOptions peer;
  Given tokens;
  Given batch;
  Given context;
  Bytes memory;
  Given reference;
  Given config;
  Given threads;
  Given trials;
  Seconds budget;
  Given simulate;
  Given trace;
  Given output;
  bool json = false;
};

// A model can be searched in moments, so it is unless the user has a report, or only compares
// recipes. A machine's time is theirs to give.
void parse_tuning(const ModelOptions& given, Session& session, ModelRequest& request) {
  constexpr std::int64_t kMostTrials = 100'000;
  if (given.config && (given.trials || given.budget)) {
    throw InputError(
        "give --config for a tuned report, or --trials or --budget to tune now, but not both");
  }
  if (given.config) {
    request.report = session.load_configs(*given.config);
  } else if (given.trials || (session.modelled() && !given.format.has_recipe())) {
    request.trials = parse_integer("--trials", given.trials.value_or("20"), 0, kMostTrials);
  }
  request.budget_seconds = given.budget;
}

// A modelled board has whatever memory the user bought.
void parse_memory(const ModelOptions& given, const Session& session, ModelRequest& request) {
  constexpr std::int64_t kMostTokens = 1 << 24;
  request.batch = parse_integer("--batch", given.batch.value_or("1"), 1, rvvgemm::kMaxMb);
  request.context = given.context ? parse_integer("--context", *given.context, 1, kMostTokens)
                                  : request.tokens.prompt + request.tokens.generated;
  if (given.memory) {
    request.memory_bytes = given.memory;
  } else if (!session.modelled()) {
    request.memory_bytes = physical_memory();
  }
}

}  // namespace

int model_command(Command& command) {
  ModelOptions given;
  add_model_option(command, given.model, "qwen");
  given.format.add_to(command);
  command.add("--tokens", &given.tokens, "PROMPT,GENERATED",
              "One prefill, and so many decode steps (default: 64,16)");
  command.add("--batch", &given.batch, "N", "Sequences in decode (default: 1)");
  command.add(
      "--context", &given.context, "N",
      "Tokens of each sequence, for attention and the KV cache (default: those of --tokens)");
  command.add("--memory", &given.memory, "SIZE",
              "What it must fit, such as 4G (default: this machine's, unless it is modelled)");
  add_reference(command, given.reference);
  command.add("--config", &given.config, "REPORT",
              "A tuned report, to run beside default, and sglang where SGLang has the kernels");
  command.add("--trials", &given.trials, "N",
              "Without a report: tune now, on N trials a problem (default: 20 if modelled without "
              "a recipe, else 0)");
  command.add("--budget", &given.budget, "TIME", "Without a report: tune now, for this long");
  command.add("--threads", &given.threads, "N", "For every config");
  given.peer.add_to(command);
  add_machine(command, given.simulate);
  command.add("--trace", &given.trace, "FILE", "Write a Chrome trace, which Perfetto opens");
  command.add("--output", &given.output, "FILE", "Write the JSON");
  command.add_flag("--json", &given.json, "Print JSON in place of the tables");
  command.parse();

  constexpr const char* kTheTrace = "the trace";
  Session session(given.simulate);
  given.peer.prepare(session, false, given.format);
  const Model loaded = load_model_with_notes(given.model.value_or("qwen"), given.format);
  ModelRequest request{loaded, given.format.formats(&loaded),
                       parse_tokens(given.tokens.value_or("64,16")), parse_threads(given.threads)};
  parse_tuning(given, session, request);
  parse_memory(given, session, request);
  request.reference = load_reference(given.reference, &loaded);
  const Outputs outputs(
      {{kTheReport, given.output}, {kTheTrace, given.trace}},
      with_files_of(request.reference ? &*request.reference : nullptr,
                    session.inputs(&loaded, {"the report of --config", given.config})),
      given.json);
  given.peer.start(
      session,
      Chosen{"", select_jobs(loaded.layers, {.rows = {1}, .formats = request.formats})}.jobs());

  const Report report = run_model(session, request);
  outputs.write({{kTheReport, report_text(report)}, {kTheTrace, passes_trace(report)}});
  return show_report(report, outputs.prints_json());
}

}  // namespace rvvtune
