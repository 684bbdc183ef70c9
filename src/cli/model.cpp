#include <algorithm>
#include <numeric>

#include "cli/commands.h"
#include "cli/config_choice.h"
#include "cli/console.h"
#include "cli/outputs.h"
#include "cli/pass_configs.h"
#include "cli/signals.h"
#include "forward/modelled_pass.h"
#include "forward/real_pass.h"
#include "input/error.h"
#include "input/words.h"
#include "machine/memory.h"
#include "report/pass_report.h"
#include "report/readable_json.h"
#include "report/summary.h"
#include "report/text_table.h"

namespace rvvtune {
namespace {

struct ModelOptions {
  Given model;
  FormatOptions format;
  Given tokens;
  Given config;
  Given threads;
  Given trials;
  Given budget;
  Given simulate;
  Given trace;
  Given output;
  bool json = false;
};

// A model can be searched in moments, so it is unless the user has a report. A machine's time is
// theirs to give.
struct Tuning {
  std::optional<Report> report;
  SearchOptions options;
  std::optional<double> seconds;

  Tuning(const ModelOptions& given, Session& session) {
    constexpr std::int64_t kMostTrials = 100'000;
    if (given.config && (given.trials || given.budget)) {
      throw InputError(
          "give --config for a tuned report, or --trials or --budget to tune now, but not both");
    }
    if (given.budget && session.modelled()) {
      throw InputError("a modelled search is bounded by trials, not by the clock; give --trials");
    }
    if (given.config) {
      report = session.load_configs(*given.config);
    } else if (given.trials || session.modelled()) {
      options.trials = static_cast<std::size_t>(
          parse_integer("--trials", given.trials.value_or("20"), 0, kMostTrials));
    }
    if (given.budget) {
      seconds = parse_seconds("--budget", *given.budget);
    }
  }

  [[nodiscard]] bool searches() const {
    return options.trials != std::size_t{0} && (options.trials || seconds);
  }
};

std::vector<std::size_t> copies_that_fit(const Machine& machine, const Phase& phase) {
  constexpr double kShareOfMemory = 0.8;
  const double benchmarks = benchmark_bytes(machine, phase);
  const auto copies = weight_copies(phase, kShareOfMemory * available_memory() - benchmarks,
                                    static_cast<double>(cold_bytes(machine.topology)));
  require_memory(pass_bytes(phase, copies) + benchmarks,
                 "the pass, even on a few blocks' weights,");
  return copies;
}

Pass time_pass(Session& session, CostSource& source, const PassSetting& setting, std::string config,
               std::vector<Phase> phases) {
  constexpr double kPhaseSeconds = 6;
  if (session.modelled()) {
    PassTimes times = model_pass(source, setting.model, phases);
    return {std::move(config), std::move(phases), std::move(times), false};
  }
  Team& team = session.clock().idle_team();
  const auto between_runs = [&session] {
    session.clock().conditions().poll();
    return interrupted();
  };
  std::vector<Effort> efforts;
  for (const Phase& phase : phases) {
    const auto steps = static_cast<std::size_t>(setting.tokens.generated);
    efforts.push_back(
        phase.name == "decode"
            ? Effort{.least_rounds = steps, .most_rounds = steps, .stop = between_runs}
            : Effort{.seconds = kPhaseSeconds, .most_rounds = 9, .stop = between_runs});
  }
  PassTimes times = run_pass(session.machine(), setting.model, phases,
                             copies_that_fit(session.machine(), phases.front()), efforts, team);
  return {std::move(config), std::move(phases), std::move(times), true};
}

int model(const ModelOptions& given) {
  const Model loaded = load_model_with_notes(given.model.value_or("qwen"), given.format);
  const std::vector<Format> formats = given.format.formats(loaded.quantization);
  Session session(given.simulate);
  const PassSetting setting{loaded, session.machine(), parse_tokens(given.tokens.value_or("64,16")),
                            parse_threads(given.threads)};
  const Tuning tuning(given, session);
  constexpr const char* kTheTrace = "the trace";
  const Outputs outputs(
      {{kTheReport, given.output}, {kTheTrace, given.trace}},
      {{"the model's config", file_of(loaded)}, {"the report of --config", given.config}},
      given.json);
  constexpr double kVerifySeconds = 0.05;
  const int most_threads = setting.threads.value_or(session.target().threads);
  CostSource& source = session.start(most_threads, kVerifySeconds);
  std::vector<rvvgemm_dtype> dtypes;
  for (const Format& format : formats) {
    const Phase first = phases_of(setting, format, named_finder(setting, "default")).front();
    for (const Operator& op : first.operators) {
      require_room(source, {{op.problem}, op.config.block_n});
      if (std::ranges::count(dtypes, op.problem.dtype) == 0) {
        dtypes.push_back(op.problem.dtype);
      }
    }
    if (!session.modelled()) {
      copies_that_fit(session.machine(), first);
    }
  }
  if (setting.tokens.prompt > 1 && std::ranges::count(loaded.layers, "router", &Layer::name) != 0) {
    session.warn(
        "routing is left out: prefill sends every token to the same experts, and memory counts "
        "only those");
  }

  catch_interrupts();
  std::vector<int> counts(static_cast<std::size_t>(most_threads));
  std::iota(counts.begin(), counts.end(), 1);
  const std::optional<Roofs> roofs = source.roofs(dtypes, counts, 1);
  std::vector<Pass> passes;
  Json all = Json::array();
  for (const Format& format : formats) {
    std::vector<std::pair<std::string, ConfigFinder>> configs{
        {"sglang", named_finder(setting, "sglang")}, {"default", named_finder(setting, "default")}};
    if (tuning.report) {
      configs.emplace_back("tuned", report_finder(setting, *tuning.report));
    } else if (tuning.searches()) {
      const auto seconds =
          tuning.seconds ? std::optional(*tuning.seconds / static_cast<double>(formats.size()))
                         : std::nullopt;
      configs.emplace_back("tuned",
                           searched_finder(setting, format, source, tuning.options, seconds));
    }
    for (const auto& [name, find] : configs) {
      if (passes.empty() || !interrupted()) {
        print_progress(fmt::format("running {} {}", rvvgemm::dtype_info(format.dtype).name, name),
                       static_cast<double>(passes.size()) /
                           static_cast<double>(configs.size() * formats.size()),
                       std::nullopt);
        passes.push_back(
            time_pass(session, source, setting, name, phases_of(setting, format, find)));
        all.push_back(pass_json(passes.back(), roofs));
      }
    }
  }

  const Report report = session.make_report("model",
                                            {{"model", loaded.name},
                                             {"scope", kPassScope},
                                             {"roofs", roofs ? roofs_json(*roofs) : Json()},
                                             {"passes", all}},
                                            {});
  Json trace = passes_trace(passes, fmt::format("{} ({})", loaded.name, report.timing_name()));
  if (report.interrupted()) {
    trace["interrupted"] = true;
  }
  outputs.write(
      {{kTheReport, readable_json(whole_json(report))}, {kTheTrace, json_text(trace, -1) + '\n'}});
  print_result(
      outputs.prints_json()
          ? readable_json(whole_json(report))
          : fmt::format("{}\n{}, a prompt of {} tokens. {} Pairs are prefill / decode.\n\n{}",
                        timing_line(report.timing, report.machine), printable(loaded.name),
                        setting.tokens.prompt, kPassScope, passes_text(all)));
  for (const Json& warning : report.json["warnings"]) {
    print_note("warning: " + warning.get<std::string>());
  }
  return interrupted() ? kExitInterrupted : kExitFine;
}

}  // namespace

Command add_model(CLI::App& command) {
  const auto given = std::make_shared<ModelOptions>();
  add_given(command, "--model", given->model, "NAME|PATH",
            "A preset, a config.json or its folder (default: qwen)");
  given->format.add_to(command);
  add_given(command, "--tokens", given->tokens, "PROMPT,GENERATED",
            "One prefill, and so many decode steps (default: 64,16)");
  add_given(command, "--config", given->config, "REPORT",
            "A tuned report, to run beside sglang and default");
  add_given(command, "--trials", given->trials, "N",
            "Without a report: tune now, on N trials a problem (default: 20 if modelled, else 0)");
  add_given(command, "--budget", given->budget, "TIME",
            "Without a report: tune now, for this long");
  add_given(command, "--threads", given->threads, "N", "For every config");
  add_simulate(command, given->simulate);
  add_given(command, "--trace", given->trace, "FILE", "Write a Chrome trace, which Perfetto opens");
  add_given(command, "--output", given->output, "FILE", "Write the JSON");
  command.add_flag("--json", given->json, "Print JSON in place of the tables");
  return [given] { return model(*given); };
}

}  // namespace rvvtune
