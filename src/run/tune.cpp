#include "output/console.h"
#include "run/runs.h"
#include "run/signals.h"
#include "tuner/finals.h"
#include "tuner/tuning_run.h"

namespace rvvtune {
namespace {

// Every count that a result can end on.
std::vector<int> thread_counts_of(const TuneRequest& request, const Target& target) {
  std::vector<int> counts = request.space.values(&Config::threads);
  for (const Job& job : request.whole.jobs()) {
    counts.push_back(request.options.baseline("default", target, job.problem).threads);
  }
  return sorted_once(counts);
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

void require_room_to_tune(const CostSource& source, const TuneRequest& request) {
  for (const WeightJobs& weight : request.own_share().weights) {
    require_room(source,
                 workload_of(weight, request.space, source.machine().target, request.options));
    for (const Job& job : weight.jobs) {
      request.space.require_candidates(job.problem);
    }
  }
}

SearchSettings settings_of(const TuneRequest& request) {
  return {kStrategyNames.at(static_cast<std::size_t>(request.options.strategy)),
          request.options.seed, request.space.described()};
}

TunedRun run_of(const Session& session, const TuneRequest& request, std::string kernel = "") {
  return {session.machine_record(),           session.build(),
          request.own_share().jobs(),         settings_of(request),
          session.races_ggml() ? "ggml" : "", std::move(kernel)};
}

// It fills in the request's roofs.
std::vector<Result> search_on(CostSource& source, const Session& session, TuneRequest& request,
                              Journal& journal, const TuningHooks& hooks) {
  print_notes("note: ", journal.notes());
  const Chosen chosen = request.own_share();
  SearchOptions& options = request.options;
  options.least_samples = session.least_samples(request.whole.jobs().size());
  options.races_ggml = session.races_ggml();
  if (!options.roofs) {
    options.roofs = source.roofs(chosen.dtypes(), thread_counts_of(request, session.target()),
                                 std::min(usual_seconds(request) / 25, 1.0));
  }
  return tune_weights(source, chosen.weights, request.space, options, request.budget_seconds,
                      journal, hooks, request.whole.weights.data());
}

Report report_of(Session& session, const TuneRequest& request, std::size_t resumed_trials,
                 std::vector<Result> results) {
  Report report =
      session.make_report("tune", request.whole, request.options.roofs, std::move(results));
  report.resumed_trials = resumed_trials;
  report.search = {settings_of(request), request.budget_seconds, request.options.trials};
  report.shard = request.shard;
  if (report.shard) {
    report.shard->run = run_id(request.whole.jobs(), *report.search);
  }
  return report;
}

// The search tried the user's tile alone, so `default` gets its chance afterwards.
void race_default(CostSource& source, std::vector<Result>& results,
                  const std::optional<Roofs>& roofs) {
  for (auto first = results.begin(); first != results.end();) {
    const auto last = std::find_if(first, results.end(), [&](const Result& result) {
      return !result.problem.same_weight(first->problem);
    });
    keep_default_unless_beaten({first, last}, source.timing());
    first = last;
  }
  for (Result& result : results) {
    if (result.config_name == "default") {
      result.complete(source.verify(result.problem, result.chosen.config), roofs);
    }
  }
}

bool tried_everything(const Result& result) {
  return result.search && result.trials().size() >= result.search->candidates;
}

}  // namespace

void start_tune(Session& session, const TuneRequest& request) {
  const auto weights =
      static_cast<double>(std::max<std::size_t>(1, request.own_share().weights.size()));
  require_room_to_tune(session.start(thread_counts_of(request, session.target()).back(),
                                     usual_seconds(request) / 200 / weights),
                       request);
}

Report run_tune(Session& session, TuneRequest request, const std::string& journal_path,
                bool resume) {
  catch_interrupts();
  Journal journal(journal_path, run_of(session, request), resume);
  CostSource& source = session.source();
  const TuningHooks hooks{
      .progress = print_progress,
      .if_it_crashes =
          [&](const std::string& line) { on_crash_record(journal.descriptor(), line); },
      .interrupted = interrupted};
  const std::vector<Result> results = search_on(source, session, request, journal, hooks);
  if (!interrupted()) {
    if (const std::size_t lost = request.own_share().jobs().size() - results.size(); lost != 0) {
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
  return report_of(session, request, journal.resumed_trials(), results);
}

Report run_kernel_tune(Session& session, TuneRequest request, const std::string& journal_path,
                       bool resume) {
  constexpr double kVerifySeconds = 0.2;
  UserKernel& kernel = *session.kernel();
  request.space.change("method", "user");
  request.space.change("prefetch", "0");
  const ConfigChoice usual(session, "default", request.options.baseline_threads);
  request.options.start_from = [&usual,
                                given = request.options.start_from](const Problem& problem) {
    std::vector<Config> configs = given(problem);
    configs.push_back(usual.on_user_tile(problem));
    return configs;
  };
  const std::size_t points = kernel.record().points.size();
  const auto journal_of = [&](std::size_t point) {
    return fmt::format("{}-point-{}", journal_path, point + 1);
  };
  const std::optional<double> budget = request.budget_seconds;
  const Stopwatch watch;
  catch_interrupts();
  std::vector<Result> best;
  std::size_t resumed_trials = 0;
  for (std::size_t point = 0; point < points && !interrupted(); ++point) {
    std::vector<Result> own;
    kernel.run(
        point, thread_counts_of(request, session.target()).back(), kVerifySeconds,
        [&](CostSource& source) {
          require_room_to_tune(source, request);
          if (budget) {
            request.budget_seconds =
                std::max(0.0, *budget - watch.seconds()) / static_cast<double>(points - point);
          }
          Journal journal(journal_of(point), run_of(session, request, kernel.fingerprint(point)),
                          resume && std::filesystem::exists(journal_of(point)));
          resumed_trials += journal.resumed_trials();
          const auto progress = [&](std::string_view what, double done, std::optional<double>) {
            print_progress(
                fmt::format("{} {}", describe(kernel.record().points[point].macros), what),
                (static_cast<double>(point) + done) / static_cast<double>(points));
          };
          own = search_on(source, session, request, journal,
                          {.progress = progress, .interrupted = interrupted});
          const bool whole = own.size() == request.whole.jobs().size();
          const std::optional<double> speed_up =
              whole || best.empty() ? speed_up_over_default(own) : std::nullopt;
          race_default(source, own, request.options.roofs);
          return speed_up;
        });
    if (kernel.record().winner() == &kernel.record().points[point]) {
      best = std::move(own);
    }
  }
  for (std::size_t point = 0; point < points && !interrupted(); ++point) {
    std::filesystem::remove(journal_of(point));
  }
  request.budget_seconds = budget;
  return report_of(session, request, resumed_trials, best);
}

}  // namespace rvvtune
