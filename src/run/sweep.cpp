#include "output/console.h"
#include "run/runs.h"
#include "run/signals.h"

namespace rvvtune {
namespace {

// The points of one job, which are timed in the same rounds as what they are compared with.
struct Lineup {
  std::vector<Result> points;  // so far with their configs alone
  std::vector<Contender> contenders;

  std::size_t place_of(const Contender& one) { return add_once(contenders, one); }

  void add(const Result& point, const Config& reference) {
    place_of({point.problem, reference});
    place_of({point.problem, point.chosen.config});
    if (point.ggml) {
      place_of({point.problem, point.ggml->config, true});
    }
    points.push_back(point);
  }

  [[nodiscard]] Workload workload() const {
    Workload all{{contenders.front().problem}};
    Problem& bound = all.problems.front();
    for (const auto& [problem, config, by_peer] : contenders) {
      bound.m = std::max(bound.m, problem.m);
      bound.n = std::max(bound.n, problem.n);
      bound.k = std::max(bound.k, problem.k);
      all.widest_block_n = std::max(all.widest_block_n, config.block_n);
    }
    return all;
  }
};

Problem resized(Problem problem, const Settings& settings) {
  for (const auto& [name, size] :
       {std::pair("m", &Problem::m), std::pair("n", &Problem::n), std::pair("k", &Problem::k)}) {
    problem.*size = settings.contains(name) ? std::stoll(settings.at(name)) : problem.*size;
  }
  return problem;
}

class Sweeper {
 public:
  Sweeper(Session& session, const Chosen& chosen, const ConfigChoice& choice,
          const BenchRequest& sampling, const std::vector<Varied>& varied)
      : session_(session),
        choice_(choice),
        sampling_(sampling),
        varied_(varied),
        points_(points_of(varied)),
        sizes_only_(session.kernel() == nullptr && std::ranges::all_of(varied, &Varied::is_size)) {
    // Jobs that differ only in a size that varies are one.
    std::vector<Problem> seen;
    for (const Job& job : chosen.jobs()) {
      if (add_once(seen, resized(job.problem, points_.front())) == jobs_.size()) {
        jobs_.push_back(job);
      }
    }
    all_points_ = points_.size() * jobs_.size() * session.kernel_points();
    session.note_short_budget(sampling.budget_seconds, all_points_);
  }

  [[nodiscard]] int most_threads() const {
    int most = choice_.threads_for(jobs_.front().problem).value_or(session_.target().threads);
    for (const Settings& point : points_) {
      most = std::max(most, point.contains("threads")
                                ? std::min(std::stoi(point.at("threads")), rvvgemm::kMaxThreads)
                                : 1);
    }
    return most;
  }

  // `share` is that of the budget.
  std::vector<Result> run(CostSource& source, const Settings& macros, double share) {
    std::vector<Lineup> all;
    std::vector<int> counts;
    std::vector<rvvgemm_dtype> dtypes;
    for (const Job& job : jobs_) {
      if (Lineup lineup = plan(job, macros); !lineup.points.empty()) {
        require_room(source, lineup.workload());
        for (const Result& point : lineup.points) {
          counts.push_back(point.chosen.config.threads);
        }
        dtypes.push_back(job.problem.dtype);
        all.push_back(std::move(lineup));
      }
    }
    constexpr double kRoofSeconds = 0.3;
    if (!roofs_ && !all.empty()) {
      roofs_ = source.roofs(sorted_once(dtypes), sorted_once(counts), kRoofSeconds);
    }
    std::vector<Result> results;
    for (Lineup& lineup : all) {
      if (results.empty() || !interrupted()) {
        time(source, lineup, share / static_cast<double>(all.size()));
        std::ranges::move(lineup.points, std::back_inserter(results));
      }
    }
    return results;
  }

  [[nodiscard]] Report report_of(const Chosen& chosen, std::vector<Result> results) const {
    Report report = session_.make_report("sweep", chosen, roofs_, std::move(results));
    Sweep& sweep = report.sweep.emplace(
        Sweep{varied_, sizes_only_ ? "the first point" : choice_.text(), skipped_});
    if (const UserKernel* const kernel = session_.kernel()) {
      sweep.against = "default";
      sweep.varied.insert(sweep.varied.begin(), kernel->macros().begin(), kernel->macros().end());
    }
    return report;
  }

 private:
  [[nodiscard]] Config reference_config(const Problem& problem) const {
    return session_.kernel() != nullptr
               ? named_config("default", session_.target(), problem, choice_.threads_for(problem))
               : choice_.for_problem(problem).config;
  }

  // Throws InputError with the reason if the point cannot run.
  [[nodiscard]] Config config_at(const Problem& problem, const Settings& point) const {
    check_problem(problem);
    Config config =
        session_.kernel() != nullptr ? choice_.on_user_tile(problem) : reference_config(problem);
    for (const Varied& varied : varied_) {
      config = varied.is_size() ? config
                                : with_setting(config, varied.name + "=" + point.at(varied.name));
    }
    if (const std::string obstacle = obstacle_to(session_.target(), problem, config);
        !obstacle.empty()) {
      throw InputError("{}", obstacle);
    }
    return config;
  }

  Lineup plan(const Job& job, const Settings& macros) {
    Lineup lineup;
    for (const Settings& point : points_) {
      Result result(job);
      const Problem& problem = result.problem = resized(job.problem, point);
      result.phase =
          problem.m == job.problem.m ? job.phase : (problem.m == 1 ? "decode" : "prefill");
      result.point = {point, std::nullopt};
      result.point->settings.insert(macros.begin(), macros.end());
      try {
        result.chosen.config = config_at(problem, point);
        if (const Config& own = result.chosen.config; session_.races_ggml()) {
          result.ggml.emplace().config =
              ggml_config(session_.target(),
                          point.contains("threads") ? own.threads : choice_.threads_for(problem),
                          own.placement);
        }
        lineup.add(result, reference_config(problem));
      } catch (const InputError& error) {
        skipped_.push_back(
            {fmt::format("{} M={} {}", job.layer, problem.m, describe_format(problem)),
             result.point->settings, error.what()});
      }
    }
    return lineup;
  }

  void time(CostSource& source, Lineup& lineup, double share) {
    constexpr double kSecondsAConfig = 0.5;
    Effort effort{.seconds = sampling_.budget_seconds
                                 ? *sampling_.budget_seconds * share
                                 : kSecondsAConfig * static_cast<double>(lineup.contenders.size()),
                  .least_rounds = sampling_.repeat.value_or(
                      session_.least_samples(points_.size() * jobs_.size())),
                  .most_rounds = sampling_.repeat.value_or(Effort().most_rounds),
                  .stop = interrupted};
    std::vector<std::optional<Verdict>> verdicts;
    Lineup reached;  // all of it, unless the run is interrupted
    for (const Result& point : lineup.points) {
      if (!verdicts.empty() && interrupted()) {
        break;
      }
      print_progress(
          fmt::format("{} {}", point.layer, describe(point.point->settings)),
          static_cast<double>(verdicts.size()) / static_cast<double>(lineup.points.size()));
      verdicts.push_back(sampling_.verify
                             ? std::optional(source.verify(point.problem, point.chosen.config))
                             : std::nullopt);
      reached.add(point, reference_config(point.problem));
      // A model takes no turns, and keeps what it has found.
      if (source.exact()) {
        effort.stop =
            session_.stop_after(sampling_.budget_seconds, static_cast<double>(++begun_points_) /
                                                              static_cast<double>(all_points_));
        source.measure(point.problem,
                       std::array{reference_config(point.problem), point.chosen.config}, effort);
      }
    }
    lineup = std::move(reached);
    source.open(lineup.workload(), 0);
    const std::vector<Measurement> timed = source.measure_each(lineup.contenders, effort);
    for (std::size_t index = 0; index < lineup.points.size(); ++index) {
      Result& result = lineup.points[index];
      const std::size_t own = lineup.place_of({result.problem, result.chosen.config});
      const std::size_t other =
          sizes_only_ ? 0 : lineup.place_of({result.problem, reference_config(result.problem)});
      result.chosen = timed[own];
      if (result.ggml) {
        result.ggml = timed[lineup.place_of({result.problem, result.ggml->config, true})];
      }
      if (own != other) {
        result.point->time_ratio =
            time_ratio(result.problem, timed[own], lineup.contenders[other].problem, timed[other]);
      }
      if (session_.kernel() != nullptr) {
        result.default_config = timed[other];
      }
      result.complete(verdicts[index], roofs_);
    }
  }

  Session& session_;
  const ConfigChoice& choice_;
  const BenchRequest& sampling_;
  const std::vector<Varied>& varied_;
  std::vector<Settings> points_;
  bool sizes_only_;  // then there is no other config to compare with
  std::vector<Job> jobs_;
  std::size_t all_points_ = 0;  // of all jobs and macros
  std::size_t begun_points_ = 0;
  std::vector<SkippedPoint> skipped_;
  std::optional<Roofs> roofs_;
};

}  // namespace

Report run_sweep(Session& session, const Chosen& chosen, const ConfigChoice& choice,
                 const BenchRequest& sampling, const std::vector<Varied>& varied) {
  constexpr double kVerifySeconds = 0.2;
  Sweeper sweeper(session, chosen, choice, sampling, varied);
  catch_interrupts();
  std::vector<Result> results;
  if (session.kernel() == nullptr) {
    results = sweeper.run(session.start(sweeper.most_threads(), kVerifySeconds), {}, 1);
  } else {
    const std::vector<KernelPoint>& points = session.kernel()->record().points;
    for (std::size_t point = 0; point < points.size() && !interrupted(); ++point) {
      std::vector<Result> own;
      const auto work = [&](CostSource& source) {
        own = sweeper.run(source, points[point].macros, 1 / static_cast<double>(points.size()));
        return speed_up_over_default(own);
      };
      if (session.kernel()->run(point, sweeper.most_threads(), kVerifySeconds, work)) {
        std::ranges::move(own, std::back_inserter(results));
      }
    }
    const std::vector<Job> jobs = chosen.jobs();
    std::ranges::stable_sort(results, {}, [&](const Result& result) {
      return std::ranges::find_if(jobs,
                                  [&](const Job& job) {
                                    return resized(job.problem, result.point->settings) ==
                                           result.problem;
                                  }) -
             jobs.begin();
    });
  }
  return sweeper.report_of(chosen, results);
}

}  // namespace rvvtune
