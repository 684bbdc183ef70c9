#include "run/console.h"
#include "run/runs.h"
#include "run/signals.h"
#include "tuner/tuning_run.h"

namespace rvvtune {
namespace {

Chosen own_share(const TuneRequest& request) {
  return {request.whole.model, request.shard.value_or(Shard()).part_of(request.whole.weights)};
}

Json problems_json(const Chosen& chosen) {
  Json problems = Json::array();
  for (const Job& job : chosen.jobs()) {
    problems.emplace_back(problem_json(job.problem))["calls"] = job.calls;
  }
  return problems;
}

// Every count that a result can end on.
std::vector<int> thread_counts_of(const TuneRequest& request, const Target& target) {
  std::vector<int> counts = request.space.values(&Config::threads);
  for (const Job& job : request.whole.jobs()) {
    counts.push_back(request.options.baseline("default", target, job.problem).threads);
  }
  std::ranges::sort(counts);
  counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
  return counts;
}

// What verifying and the roofs take a small share of.
double usual_seconds(const TuneRequest& request) {
  return std::min(request.budget_seconds.value_or(60), 60.0);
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
  return result.search && result.trials().size() >= result.search->candidates;
}

}  // namespace

void start_tune(Session& session, const TuneRequest& request) {
  const Chosen chosen = own_share(request);
  const auto weights = static_cast<double>(std::max<std::size_t>(1, chosen.weights.size()));
  const CostSource& source = session.start(thread_counts_of(request, session.target()).back(),
                                           usual_seconds(request) / 200 / weights);
  for (const WeightJobs& weight : chosen.weights) {
    require_room(source, workload_of(weight, request.space, session.target(), request.options));
    for (const Job& job : weight.jobs) {
      request.space.require_candidates(job.problem);
    }
  }
}

Report run_tune(Session& session, TuneRequest request, const std::string& journal_path,
                bool resume) {
  const Chosen chosen = own_share(request);
  SearchOptions& options = request.options;
  Json search = {{"strategy", kStrategyNames.at(static_cast<std::size_t>(options.strategy))},
                 {"seed", options.seed},
                 {"space", request.space.json()}};
  const Json place =
      request.shard ? shard_json(*request.shard, {problems_json(request.whole), search}) : Json();
  catch_interrupts();
  // The budget is not part of what the trials depend on, so a run can be given more.
  Journal journal(journal_path,
                  {{"machine", session.machine_json()},
                   {"build", session.build_json()},
                   {"problems", problems_json(chosen)},
                   {"search", search}},
                  resume);
  for (const std::string& note : journal.notes()) {
    print_note("note: " + note);
  }

  CostSource& source = session.source();
  options.least_samples = session.least_samples(request.whole.jobs().size());
  options.roofs = source.roofs(chosen.dtypes(), thread_counts_of(request, session.target()),
                               std::min(usual_seconds(request) / 25, 1.0));
  const TuningHooks hooks{
      .progress = print_progress,
      .if_it_crashes =
          [&](const std::string& line) { on_crash_record(journal.descriptor(), line); },
      .interrupted = interrupted};
  const std::vector<Result> results =
      tune_weights(source, chosen.weights, request.space, options, request.budget_seconds, journal,
                   hooks, request.whole.weights.data());
  if (!interrupted()) {
    if (const std::size_t lost = chosen.jobs().size() - results.size(); lost != 0) {
      session.warn(fmt::format(
          "{} problems have no result, since every config that was tried crashed; {} lists them",
          lost, journal_path));
    }
    note_overrun(std::max(0.0, request.budget_seconds.value_or(HUGE_VAL) - journal.seconds_spent()),
                 source.seconds());
    if (resume && std::ranges::all_of(results, tried_everything)) {
      print_note("note: every candidate has been tried, so a larger budget finds nothing more");
    }
  }
  search["budget_seconds"] = json_of(request.budget_seconds);
  search["most_trials"] = json_of(options.trials);
  return session.make_report("tune",
                             {{"model", json_of(chosen.model)},
                              {"shard", place},
                              {"resumed_trials", journal.resumed_trials()},
                              {"search", search},
                              {"roofs", json_of(options.roofs)}},
                             results);
}

}  // namespace rvvtune
