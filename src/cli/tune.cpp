#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/search_options.h"
#include "cli/signals.h"
#include "cli/tune_files.h"
#include "input/error.h"
#include "report/result_json.h"
#include "report/shard.h"
#include "tuner/tuning_run.h"

namespace rvvtune {
namespace {

struct TuneOptions {
  WorkloadOptions workload;
  SearchFlags search;
  Given simulate;
  Given output;
  Given header;
  Given shard;
  bool resume = false;
  bool json = false;
  bool list_models = false;
};

std::string title_of(const Chosen& chosen, const TuneOptions& options, const Shard& shard) {
  const WorkloadOptions& given = options.workload;
  const Problem& first = chosen.weights.front().jobs.front().problem;
  std::string title =
      chosen.model.empty()
          ? fmt::format("n{}-k{}", first.n, first.k)
          : fmt::format("{}-{}", chosen.model, given.shape.value_or(given.model ? "all" : "qkv"));
  for (const rvvgemm_dtype dtype : dtypes_of(chosen.weights)) {
    title += fmt::format("-{}", rvvgemm::dtype_info(dtype).name);
  }
  title += options.search.for_sglang() ? "-sglang" : "";
  return options.shard ? fmt::format("{}-shard-{}-of-{}", title, shard.index, shard.count) : title;
}

Json search_json(const SearchOptions& options, const Space& space) {
  return {{"strategy", kStrategyNames.at(static_cast<std::size_t>(options.strategy))},
          {"seed", options.seed},
          {"space", space.json()}};
}

Json problems_json(const Chosen& chosen) {
  Json problems = Json::array();
  for (const WeightJobs& weight : chosen.weights) {
    for (const Job& job : weight.jobs) {
      problems.push_back(problem_json(job.problem));
      problems.back()["calls"] = job.calls;
    }
  }
  return problems;
}

// All that a journal's trials depend on. The budget is not among it, so a run can be given more.
Json run_json(const Session& session, const Chosen& chosen, const Json& search) {
  return {{"machine", session.machine_json()},
          {"build", session.build_json()},
          {"problems", problems_json(chosen)},
          {"search", search}};
}

// Every count that a result can end on.
std::vector<int> thread_counts_of(const Chosen& chosen, const Space& space, const Target& target,
                                  const SearchOptions& options) {
  std::vector<int> counts = space.values(&Config::threads);
  for (const WeightJobs& weight : chosen.weights) {
    for (const Job& job : weight.jobs) {
      counts.push_back(
          named_config("default", target, job.problem, options.baseline_threads).threads);
    }
  }
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  return counts;
}

void note_overrun(double budget_seconds, double spent_seconds) {
  constexpr double kSlack = 1.25;
  constexpr double kUnnoticedSeconds = 0.5;
  if (spent_seconds > budget_seconds * kSlack + kUnnoticedSeconds) {
    print_note(
        fmt::format("note: this took {:.1f} s for a budget of {:g} s, since setting up, verifying "
                    "and the samples "
                    "that compare needs are never cut",
                    spent_seconds, budget_seconds));
  }
}

bool tried_everything(const Result& result) {
  const auto candidates = result.find("candidates");
  return candidates && static_cast<double>(result.list("trials").size()) >= candidates->number();
}

int tune(const TuneOptions& given) {
  if (given.list_models) {
    return list_models(given.json);
  }
  const Chosen whole = given.workload.choose_jobs();
  const Shard shard = given.shard ? parse_shard(*given.shard) : Shard{};
  const Chosen chosen{whole.model, shard.part_of(whole.weights)};
  Session session(given.simulate);
  const Space space = given.search.space(session.machine());
  SearchOptions options = given.search.options(session, space);
  options.least_samples = session.least_samples(problems_json(whole).size());
  const std::optional<double> budget =
      session.modelled() ? std::nullopt : given.search.budget_seconds();
  const std::vector<int> threads = thread_counts_of(whole, space, session.target(), options);

  // A check costs a few references, and roofs are no reason to run out of time.
  constexpr double kUsualSeconds = 60;
  const double seconds = std::min(budget.value_or(kUsualSeconds), kUsualSeconds);
  const auto weights = static_cast<double>(std::max<std::size_t>(1, chosen.weights.size()));
  CostSource& source = session.start(threads.back(), seconds / 200 / weights);
  for (const WeightJobs& weight : chosen.weights) {
    require_room(source, workload_of(weight, space, session.target(), options));
    for (const Job& job : weight.jobs) {
      space.require_candidates(job.problem);
    }
  }
  const TuneFiles files = choose_tune_files(
      given.output, given.header, title_of(whole, given, shard),
      {{"the model's config", whole.model_file},
       {"the search space", given.search.for_sglang() ? std::nullopt : given.search.space_file}},
      given.json);
  if (session.modelled() && given.search.budget) {
    print_note(fmt::format(
        "note: a modelled search is bounded by trials, not by the clock: {} for each problem",
        *options.trials));
  }
  Json search = search_json(options, space);
  const Json place = given.shard ? shard_json(shard, {problems_json(whole), search}) : Json();
  catch_interrupts();
  Journal journal(files.journal, run_json(session, chosen, search), given.resume);
  for (const std::string& note : journal.notes()) {
    print_note("note: " + note);
  }

  const std::optional<Roofs> roofs =
      source.roofs(dtypes_of(chosen.weights), threads, std::min(seconds / 25, 1.0));
  const TuningHooks hooks{
      .result_of = [&](const Outcome& outcome) { return result_json(outcome, roofs); },
      .progress =
          [](const TuningProgress& now) {
            print_progress(fmt::format("{}: {} trials", now.activity, now.trials), now.done,
                           now.seconds_left);
          },
      .if_it_crashes =
          [&](const std::string& line) { on_crash_record(journal.descriptor(), line); },
      .interrupted = interrupted};
  const std::vector<Json> results = tune_weights(source, chosen.weights, space, options, budget,
                                                 journal, hooks, whole.weights.data());
  const std::size_t lost = interrupted() ? 0 : problems_json(chosen).size() - results.size();
  if (lost != 0) {
    session.warn(fmt::format(
        "{} problems have no result, since every config that was tried crashed; {} lists them",
        lost, files.journal.string()));
  }

  search["budget_seconds"] = budget ? Json(*budget) : Json();
  search["most_trials"] = options.trials ? Json(*options.trials) : Json();
  const Report report =
      session.make_report("tune",
                          {{"model", chosen.model.empty() ? Json() : Json(chosen.model)},
                           {"shard", place},
                           {"resumed_trials", journal.resumed_trials()},
                           {"search", search},
                           {"roofs", roofs ? roofs_json(*roofs) : Json()}},
                          results);
  const int status = save_and_show(report, files);
  if (budget && !interrupted()) {
    note_overrun(std::max(0.0, *budget - journal.seconds_spent()), source.seconds());
  }
  if (given.resume && !interrupted() && std::ranges::all_of(report.results, tried_everything)) {
    print_note("note: every candidate has been tried, so a larger budget finds nothing more");
  }
  if (given.search.for_sglang()) {
    print_note(
        "SGLang takes one setting for all layers: rvvgemm-tune export REPORT --format sglang picks "
        "it");
  }
  if (interrupted()) {
    print_note(
        "interrupted: this is the best so far, and the same command with --resume carries on");
  }
  return lost != 0 ? kExitFailed : status;
}

}  // namespace

Command add_tune(CLI::App& command) {
  const auto given = std::make_shared<TuneOptions>();
  given->workload.add_to(command);
  add_given(command, "--cache", given->workload.cache, "MODE", "cold (default) or warm weights");
  add_given(command, "--tokens", given->workload.tokens, "PROMPT,GENERATED",
            "The request whose time a layer's layout is chosen for (default: 512,128)");
  given->search.add_to(command);
  add_simulate(command, given->simulate);
  add_given(command, "--shard", given->shard, "I/N",
            "Tune only the I-th of N shares of the layers, from 1; merge joins the reports");
  add_tune_files(command, given->output, given->header);
  command.add_flag("--resume", given->resume,
                   "Carry on from the journal of the same command, or search further with a larger "
                   "--budget or --trials");
  command.add_flag("--json", given->json, "Print the report in place of the table");
  command.add_flag("--list-models", given->list_models, "Print the presets, and do nothing else");
  return [given] { return tune(*given); };
}

}  // namespace rvvtune
