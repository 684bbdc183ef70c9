#include "tuner/tuning_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "measure/sampling.h"
#include "tuner/finals.h"
#include "tuner/placement.h"

namespace rvvtune {
namespace {

// Of a weight's time. The finals take more where their calls are long, and never need more than the
// most.
constexpr double kFinalsShare = 0.25;
constexpr double kMostFinalsShare = 0.8;
constexpr double kMostFinalsSeconds = 20;
constexpr double kPlayOffShare = 0.12;
constexpr double kModelledFinalsSeconds = 6;  // for the ranges of one job's winner and default

// Where problems share the trials, each gets enough for one step along every parameter.
constexpr std::size_t kLeastSharedTrials = 10;

// All that any problem is sure to get.
double assured_trials(const SearchOptions& options) {
  return options.trials_in_all ? kLeastSharedTrials
         : options.trials      ? static_cast<double>(*options.trials)
                               : HUGE_VAL;
}

class TuningRun {
 public:
  TuningRun(CostSource& source, const std::vector<WeightJobs>& weights, Space space,
            SearchOptions options, std::optional<double> budget_seconds, Journal& journal,
            const TuningHooks& hooks)
      : source_(source),
        weights_(weights),
        space_(std::move(space)),
        options_(std::move(options)),
        limits_{budget_seconds.value_or(HUGE_VAL), assured_trials(options_)},
        end_seconds_(limits_.seconds - journal.seconds_spent()),
        journal_(journal),
        hooks_(hooks),
        trials_(journal.resumed_trials()) {
    source_.guard = crash_guard();
  }
  TuningRun(const TuningRun&) = delete;
  TuningRun& operator=(const TuningRun&) = delete;
  ~TuningRun() {
    source_.guard = {};
    hooks_.if_it_crashes("");
  }

  std::vector<Result> run(const WeightJobs* first_of_all) {
    if (!weights_.empty()) {
      settle_placement(first_of_all != nullptr ? *first_of_all : weights_.front());
    }
    const std::vector<double> shares = budget_shares();
    share_trials();
    std::vector<Result> results;
    for (weight_ = 0; weight_ < weights_.size(); ++weight_) {
      const std::optional<Journal::Finished> earlier = journal_.results_of(weight_);
      const double left = std::max(0.0, end_seconds_ - source_.seconds());
      const bool wanted = !earlier || (limits_.exceeds(earlier->limits) && left > 0);
      std::vector<Result> found = earlier ? earlier->results : std::vector<Result>();
      if (wanted && ((weight_ == 0 && !earlier) || !hooks_.interrupted())) {
        const double rest = std::accumulate(shares.begin() + static_cast<std::ptrdiff_t>(weight_),
                                            shares.end(), 0.0);
        found = tune(left * shares[weight_] / rest);
        if (!hooks_.interrupted()) {
          journal_.add_results(spent(), weight_, {found, limits_});
        }
      }
      results.insert(results.end(), found.begin(), found.end());
    }
    if (!hooks_.interrupted()) {
      journal_.finish(spent());
    }
    return results;
  }

 private:
  [[nodiscard]] double spent() const { return journal_.seconds_spent() + source_.seconds(); }

  // Tells the source which configs have crashed, and keeps the journal's line ready for the one
  // that is running, in case it is the next.
  [[nodiscard]] CrashGuard crash_guard() const {
    std::set<std::pair<Problem, Config>> crashed;
    for (std::size_t weight = 0; weight < weights_.size(); ++weight) {
      for (const auto& [job, trial] : journal_.trials_of(weight)) {
        if (trial.status == TrialStatus::crashed && job < weights_[weight].jobs.size()) {
          crashed.emplace(weights_[weight].jobs[job].problem, trial.config);
        }
      }
    }
    const auto about_to_run = [this](const Problem& problem, const Config& config) {
      hooks_.if_it_crashes(crash_line(problem, config));
    };
    const auto has_crashed = [crashed](const Problem& problem, const Config& config) {
      return crashed.contains({problem, config});
    };
    return {about_to_run, has_crashed};
  }

  [[nodiscard]] std::string crash_line(const Problem& problem, const Config& config) const {
    const Trial trial{config, TrialStatus::crashed, 0, 0, "it ended the process with a signal"};
    for (std::size_t weight = weights_.size(); weight-- > 0;) {
      for (std::size_t job = weights_[weight].jobs.size(); job-- > 0;) {
        if (weights_[weight].jobs[job].problem == problem) {
          return Journal::trial_line(spent(), weight, {job, trial});
        }
      }
    }
    return "";
  }

  // A model's steps are too long for their own counts to keep a budget, so it also heeds the clock.
  [[nodiscard]] std::function<bool()> stop_at(double seconds) const {
    return [this, seconds] {
      return hooks_.interrupted() || (source_.exact() && source_.seconds() > seconds);
    };
  }

  // The latest that a model may work on this weight, if the later ones are to get their least.
  [[nodiscard]] double last_moment() const {
    double moment = end_seconds_;
    for (const WeightJobs& later : std::span(weights_).subspan(weight_ + 1)) {
      moment -= kLeastModelledSeconds * static_cast<double>(later.jobs.size());
    }
    return moment - kLeastModelledSeconds;
  }

  void settle_placement(const WeightJobs& weight) {
    constexpr double kShare = 0.03;
    constexpr double kMostSeconds = 2;
    // The journal names only a placement that is not the usual one.
    const std::optional<Placement> known =
        trials_ > 0 ? journal_.placement().value_or(Placement::compact) : journal_.placement();
    options_.placement = known ? *known
                               : choose_placement(source_, weight, space_,
                                                  std::min(limits_.seconds * kShare, kMostSeconds),
                                                  stop_at(limits_.seconds * kFinalsShare));
    if (!known && options_.placement != Placement::compact) {
      journal_.add_placement(spent(), options_.placement);
    }
    space_.fix_placement(options_.placement);
  }

  double request_ns(const Job& job) {
    return hooks_.interrupted() ? 0 : job.calls * source_.estimate_ns(job.problem);
  }

  void share_trials() {
    const std::optional<std::size_t> in_all = options_.trials_in_all;
    double total_ns = 1;
    for (const WeightJobs& weight : weights_) {
      for (const Job& job : weight.jobs) {
        total_ns += in_all ? request_ns(job) : 0;
      }
    }
    for (const WeightJobs& weight : weights_) {
      most_trials_.push_back(mapped(weight.jobs, [&](const Job& job) {
        std::size_t most = options_.trials.value_or(SIZE_MAX);
        if (in_all) {
          const double by_time = static_cast<double>(*in_all) * request_ns(job) / total_ns;
          most = std::min(most, std::max(kLeastSharedTrials, static_cast<std::size_t>(by_time)));
        }
        planned_trials_ += static_cast<double>(most);
        return most;
      }));
    }
  }

  // By each weight's share of a request's time, with a floor so that the small ones are tuned too.
  std::vector<double> budget_shares() {
    std::vector<double> shares(weights_.size(), 1);
    if (weights_.size() == 1 || end_seconds_ == HUGE_VAL) {
      return shares;
    }
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      for (const Job& job : weights_[i].jobs) {
        shares[i] += request_ns(job);
      }
    }
    const double floor =
        std::accumulate(shares.begin(), shares.end(), 0.0) / 3 / static_cast<double>(shares.size());
    for (double& share : shares) {
      share = std::max(share, floor);
    }
    return shares;
  }

  double finals_seconds(double seconds) {
    const double calls = calls_to_measure(3, options_.least_samples);  // the winner, two baselines
    double needed = 0;
    for (const Job& job : weights_[weight_].jobs) {
      const bool full_size = source_.timing() == Timing::measured;
      needed += source_.exact() ? kModelledFinalsSeconds : 0;
      needed += full_size ? source_.estimate_ns(job.problem) * 1e-9 * calls : 0;
    }
    const double usual = std::min(seconds * kFinalsShare, kMostFinalsSeconds);
    return std::min(std::max(usual, needed), seconds * kMostFinalsShare);
  }

  void tell(std::string_view stage, const Standings& standings) const {
    const Job& job = standings.jobs().front();
    double done = source_.seconds() / end_seconds_;
    std::optional<double> left = end_seconds_ - source_.seconds();
    if (end_seconds_ == HUGE_VAL) {
      constexpr double kEnoughToTell = 0.05;
      done = std::min(1.0, static_cast<double>(trials_) / planned_trials_);
      left =
          done < kEnoughToTell ? std::nullopt : std::optional(source_.seconds() * (1 / done - 1));
    }
    hooks_.progress(fmt::format("{} {}, {}: {} trials", job.layer, dtype_name(job.problem.dtype),
                                stage, trials_),
                    done, left);
  }

  std::vector<Result> tune(double seconds) {
    const double until = source_.seconds() + seconds;
    const WeightJobs& weight = weights_[weight_];
    Standings standings(weight.jobs,
                        [this](const Config& config) { return space_.allows(config); });
    for (const Journal::Entry& entry : journal_.trials_of(weight_)) {
      if (entry.job < weight.jobs.size()) {
        standings.add(entry.job, entry.trial);
      }
    }
    tell("setting up", standings);

    const double finals = finals_seconds(seconds);
    const double play_off_seconds = std::min(seconds * kPlayOffShare, kMostFinalsSeconds);
    source_.open(workload_of(weight, space_, source_.machine().target, options_),
                 std::max(seconds - finals - play_off_seconds, 1e-3));
    const auto record = [&](std::size_t job, const Trial& trial) {
      journal_.add_trial(spent(), weight_, {job, trial});
      ++trials_;
      tell("searching", standings);
    };
    SearchHooks hooks{.ended = record, .stop = hooks_.interrupted};
    const auto candidates = search(source_, space_, options_, until - finals - play_off_seconds,
                                   most_trials_[weight_], hooks, standings);

    tell("timing the finalists", standings);
    hooks.stop = stop_at(last_moment());
    const auto winners = play_off(source_, standings, options_, play_off_seconds, hooks);
    Effort effort{
        .seconds = std::min(until - source_.seconds(), std::max(finals, kMostFinalsSeconds)),
        .may_slice = true};
    // After Ctrl-C there is still a moment to tell whether the best so far beats default.
    constexpr double kGraceSeconds = 0.5;
    effort.seconds =
        hooks_.interrupted() ? std::min(kGraceSeconds, effort.seconds) : effort.seconds;
    if (!hooks_.interrupted() || source_.exact()) {
      effort.stop = stop_at(std::min(until, last_moment()));
    }

    std::vector<Result> results = run_finals(source_, standings, winners, options_, effort);
    for (Result& result : results) {
      const auto job = std::ranges::find(weight.jobs, result.problem, &Job::problem);
      result.twins = weight.twins;
      result.search->candidates = candidates[static_cast<std::size_t>(job - weight.jobs.begin())];
      hooks_.found(result);
    }
    return results;
  }

  CostSource& source_;
  const std::vector<WeightJobs>& weights_;
  Space space_;
  SearchOptions options_;
  Limits limits_;
  double end_seconds_;
  Journal& journal_;
  const TuningHooks& hooks_;
  std::size_t trials_;
  std::vector<std::vector<std::size_t>> most_trials_;  // by weight and job
  double planned_trials_ = 0;
  std::size_t weight_ = 0;
};

}  // namespace

Workload workload_of(const WeightJobs& weight, const Space& space, const Target& target,
                     const SearchOptions& options) {
  Workload workload{{}, space.values(&Config::block_n).back()};
  for (const Job& job : weight.jobs) {
    workload.problems.push_back(job.problem);
    std::vector<Config> others = options.start_from(job.problem);
    others.push_back(named_config("default", target, job.problem));
    others.push_back(named_config("sglang", target, job.problem));
    workload.widest_block_n =
        std::max(workload.widest_block_n, std::ranges::max(others, {}, &Config::block_n).block_n);
  }
  return workload;
}

std::vector<Result> tune_weights(CostSource& source, const std::vector<WeightJobs>& weights,
                                 const Space& space, const SearchOptions& options,
                                 std::optional<double> budget_seconds, Journal& journal,
                                 const TuningHooks& hooks, const WeightJobs* first_of_all) {
  return TuningRun(source, weights, space, options, budget_seconds, journal, hooks)
      .run(first_of_all);
}

}  // namespace rvvtune
