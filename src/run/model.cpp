#include <numeric>

#include "forward/timing.h"
#include "output/console.h"
#include "run/runs.h"
#include "run/signals.h"
#include "tuner/tuning_run.h"

namespace rvvtune {
namespace {

// Why a machine runs a slower kernel than another of its kind would; empty if it does not.
std::string machine_fallback(const Machine& machine, const Problem& problem) {
  if (!machine.target.rvv()) {
    return !machine.extensions.empty() && machine.extensions.front().starts_with("rv")
               ? "no RVV 1.0"
               : "";
  }
  constexpr auto kZvfh = rvvgemm::Feature::zvfh;
  const bool lacks =
      !machine.target.features.has(kZvfh) &&
      std::ranges::any_of(rvvgemm::backend(machine.target).kernels, [&](const auto& kernel) {
        return kernel.dtype == problem.dtype && kernel.needs.has(kZvfh);
      });
  return lacks ? "no Zvfh" : "";
}

// Only the last token of a prompt goes through the head.
Problem problem_in(const Phase& phase, const Layer& layer, const Format& format) {
  return problem_of(layer, format, layer.is_head() && phase.name == "prefill" ? 1 : phase.tokens,
                    true);
}

// `config` is a named one, or "tuned" for those of `table`. A layer that the table lacks for any
// phase runs `default`, marked as a fallback.
Pass plan_pass(const Machine& machine, const ModelRequest& request, const Format& format,
               const std::string& config, const ScheduleTable& table = {}) {
  const Target& target = machine.target;
  Pass pass{config,
            format,
            {{"prefill", request.prefill_rows(), {}},
             {"decode", request.tokens.generated == 0 ? 0 : request.batch, {}}}};
  pass.prompt_tokens = request.tokens.prompt;
  std::erase_if(pass.phases, [](const Phase& phase) { return phase.tokens == 0; });
  const Model& model = format.applied_to(request.model);
  for (const Layer& layer : model.layers) {
    const auto tuned = [&](const Phase& phase) {
      const Problem problem = problem_in(phase, layer, format);
      const ScheduleRow* const row = table.find(problem);
      return row != nullptr ? config_from(*row, target, problem) : std::nullopt;
    };
    const bool lacking =
        config == "tuned" &&
        std::ranges::any_of(pass.phases, [&](const Phase& phase) { return !tuned(phase); });
    for (Phase& phase : pass.phases) {
      phase.partial = !model.left_out.empty();
      const Problem problem = problem_in(phase, layer, format);
      Config chosen = named_config(config == "tuned" ? "default" : config, target, problem);
      chosen = lacking ? chosen : tuned(phase).value_or(chosen);
      chosen.threads = request.threads.value_or(std::min(chosen.threads, target.threads));
      chosen.placement = static_cast<int>(table.placement);  // an engine pins its threads once
      phase.operators.push_back(
          {layer, problem, chosen,
           lacking ? "not tuned, so default" : machine_fallback(machine, problem)});
    }
  }
  pass.footprint = footprint_of(target, model, pass, request.context, request.batch);
  pass.footprint->limit_bytes = request.memory_bytes;
  return pass;
}

// The same run as `tune`'s. Layers are alike, so each starts from the winners of the one before.
Report search_layers(Session& session, const ModelRequest& request, const Format& format) {
  Selection selection{.rows = {request.batch},
                      .formats = {format},
                      .tokens = request.tokens,
                      .decode_rows = request.batch};
  if (request.prefill_rows() != 0 && request.prefill_rows() != request.batch) {
    selection.rows.push_back(request.prefill_rows());
  }
  Space space = session.usual_space();
  if (request.threads) {
    space.change("threads", std::to_string(*request.threads));
  }
  std::map<std::int64_t, Config> latest;  // by M
  const SearchOptions options{.trials = request.trials,
                              .baseline_threads = request.threads,
                              .start_from =
                                  [&](const Problem& problem) {
                                    return try_plan(session.target(), problem, latest[problem.m])
                                               ? std::vector{latest[problem.m]}
                                               : std::vector<Config>();
                                  },
                              .least_samples = session.least_samples(1)};
  const TuningHooks hooks{
      .found = [&](const Result& result) { latest[result.problem.m] = result.chosen.config; },
      .progress = print_progress,
      .interrupted = interrupted};
  std::optional<double> seconds = request.budget_seconds;
  if (seconds) {
    // A model's passes come out of the budget too.
    seconds = session.source().seconds() + *seconds * (session.modelled() ? 0.5 : 1) /
                                               static_cast<double>(request.formats.size());
  }
  Journal none;
  Report report;
  report.machine = session.machine_record();
  report.results = tune_weights(session.source(), select_jobs(request.model.layers, selection),
                                space, options, seconds, none, hooks);
  return report;
}

// Two recipes may have a weight in common, and it is packed once.
void add_new_weights(std::vector<Result>& winners, std::vector<Result> more) {
  std::erase_if(more, [&](const Result& result) {
    return std::ranges::any_of(
        winners, [&](const Result& known) { return known.problem.same_weight(result.problem); });
  });
  std::ranges::move(more, std::back_inserter(winners));
}

void time_pass(Session& session, const ModelRequest& request, Pass& pass) {
  constexpr double kPhaseSeconds = 6;
  const Model& model = pass.format.applied_to(request.model);
  if (session.modelled()) {
    model_pass(session.source(), model, {.stop = session.stop_after(request.budget_seconds, 1)},
               pass);
    return;
  }
  Team& team = session.clock().idle_team();
  const auto between_runs = [&session] {
    session.clock().conditions().poll();
    return interrupted();
  };
  const auto steps = static_cast<std::size_t>(request.tokens.generated);
  const auto efforts = mapped(pass.phases, [&](const Phase& phase) {
    return phase.name == "decode"
               ? Effort{.least_rounds = steps, .most_rounds = steps, .stop = between_runs}
               : Effort{.seconds = kPhaseSeconds, .most_rounds = 9, .stop = between_runs};
  });
  run_pass(session.machine(), model, efforts, team, pass);
}

// All the problems of the passes' largest phases. It throws InputError if they do not fit.
Chosen require_room_for_passes(Session& session, const ModelRequest& request) {
  Chosen all;
  for (const Format& format : request.formats) {
    const Pass pass = plan_pass(session.machine(), request, format, "default");
    const Phase first = std::ranges::max(pass.phases, {}, &Phase::tokens);
    for (const Operator& op : first.operators) {
      require_room(session.source(), {{op.problem}, op.config.block_n});
      all.weights.push_back({{{op.layer.name, first.name, op.problem}}, {}});
    }
    if (!session.modelled()) {
      copies_that_fit(session.machine(), first);
    }
  }
  return all;
}

}  // namespace

Report run_model(Session& session, const ModelRequest& request) {
  constexpr double kVerifySeconds = 0.05;
  constexpr double kPeerSeconds = 0.5;  // for each operator
  const int most_threads = request.threads.value_or(session.target().threads);
  CostSource& source = session.start(most_threads, kVerifySeconds);
  const Chosen all = require_room_for_passes(session, request);
  session.note_short_budget(request.budget_seconds, 2 * all.weights.size());  // for each phase
  std::map<std::string, std::optional<double>> errors;
  for (const Format& format : request.formats) {
    errors[format.name()] =
        quantization_error(session.machine(), format.applied_to(request.model),
                           request.reference ? &*request.reference : nullptr, format);
  }

  catch_interrupts();
  std::vector<int> counts(static_cast<std::size_t>(most_threads));
  std::iota(counts.begin(), counts.end(), 1);
  std::vector<rvvgemm_dtype> dtypes = all.dtypes();
  add_once(dtypes, RVVGEMM_FP32);  // for the rest
  const std::optional<Roofs> roofs = source.roofs(dtypes, counts, 1);
  const bool searches = request.trials != 0U && (request.trials || request.budget_seconds);
  std::vector<std::string> configs{"sglang", "default", "tuned"};
  configs.resize(request.report || searches ? 3 : 2);
  std::vector<Pass> passes;
  std::vector<Result> winners;
  for (const Format& format : request.formats) {
    Report tuned = request.report.value_or(Report());
    if (searches && !interrupted()) {
      tuned = search_layers(session, request, format);
      add_new_weights(winners, tuned.results);
    }
    const ScheduleTable table = schedule_table(tuned);
    const std::ptrdiff_t first = std::ssize(passes);
    for (const std::string& config : configs) {
      Pass pass = plan_pass(session.machine(), request, format, config,
                            config == "tuned" ? table : ScheduleTable());
      if (pass.exists() && (passes.empty() || !interrupted())) {
        print_progress(fmt::format("running {} {}", format.name(), config),
                       static_cast<double>(passes.size()) /
                           static_cast<double>(configs.size() * request.formats.size()));
        time_pass(session, request, pass);
        pass.quantization_error = errors[format.name()];
        pass.add_roofs(roofs);
        passes.push_back(std::move(pass));
      }
    }
    if (session.races_ggml() && !interrupted()) {
      print_progress(fmt::format("racing ggml in {}", format.name()), 1);
      const Config& ours = passes.back().phases.front().operators.front().config;
      const Effort effort{
          .seconds = kPeerSeconds,
          .least_rounds = kLeastForInterval,
          .may_slice = true,
          .stop = session.modelled() ? session.stop_after(request.budget_seconds, 1) : interrupted,
          .peer = ggml_config(session.target(), request.threads, ours.placement)};
      passes.insert(passes.begin() + first,
                    peer_pass(source, request.model, passes.back(), effort));
    }
  }
  if (session.modelled() && std::ranges::any_of(passes, [](const Pass& pass) {
        return std::ranges::any_of(pass.phases,
                                   [](const Phase& phase) { return phase.range_ns.empty(); });
      })) {
    session.warn("a rate without a range was cut short by the budget or an interruption");
  }
  for (Pass& pass : passes) {
    pass.add_rest(request.model, roofs, most_threads, request.context, request.tokens.generated);
  }
  Report report = session.make_report("model", {request.model.name, {}}, roofs, std::move(winners));
  report.engine = request.model.engine.name;
  report.guessed = request.model.guessed;
  report.notes = request.model.notes;
  report.passes = std::move(passes);
  return report;
}

}  // namespace rvvtune
