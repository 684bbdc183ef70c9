#include "tuner/tuning_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "formats/format.h"
#include "measure/sampling.h"
#include "tuner/crash_log.h"
#include "tuner/finals.h"
#include "tuner/placement.h"

namespace rvvtune {
namespace {

constexpr double kForever = std::numeric_limits<double>::infinity();

// Of a weight's time. The finals take more where their calls are long, and never need more than the
// most.
constexpr double kFinalsShare = 0.25;
constexpr double kMostFinalsShare = 0.8;
constexpr double kMostFinalsSeconds = 20;
constexpr double kPlayOffShare = 0.12;

class TuningRun {
 public:
  TuningRun(CostSource& source, const std::vector<WeightJobs>& weights, Space space,
            SearchOptions options, std::optional<double> budget_seconds, Journal& journal,
            const TuningHooks& hooks)
      : source_(source),
        weights_(weights),
        space_(std::move(space)),
        options_(std::move(options)),
        limits_{budget_seconds.value_or(kForever),
                options_.trials ? static_cast<double>(*options_.trials) : kForever},
        end_seconds_(limits_.seconds - journal.seconds_spent()),
        journal_(journal),
        hooks_(hooks),
        trials_(journal.resumed_trials()) {}

  std::vector<Result> run(const WeightJobs* first_of_all) {
    const CrashLog crashes(source_, weights_, journal_, hooks_.if_it_crashes);
    if (!weights_.empty()) {
      settle_placement(first_of_all != nullptr ? *first_of_all : weights_.front());
    }
    const std::vector<double> shares = budget_shares();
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
    options_.placement = known
                             ? *known
                             : choose_placement(source_, weight, space_,
                                                std::min(limits_.seconds * kShare, kMostSeconds),
                                                {.stop = stop_at(limits_.seconds * kFinalsShare)});
    if (!known && options_.placement != Placement::compact) {
      journal_.add_placement(spent(), options_.placement);
    }
    space_.fix_placement(options_.placement);
  }

  // By each weight's share of a request's time, with a floor so that the small ones are tuned too.
  std::vector<double> budget_shares() {
    std::vector<double> shares(weights_.size(), 1);
    if (weights_.size() == 1 || end_seconds_ == kForever) {
      return shares;
    }
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      for (const Job& job : weights_[i].jobs) {
        shares[i] += hooks_.interrupted() ? 0 : job.calls * source_.estimate_ns(job.problem);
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
      needed += source_.exact() ? 2 * kLeastModelledSeconds : 0;  // the winner and default
      needed += full_size ? source_.estimate_ns(job.problem) * 1e-9 * calls : 0;
    }
    const double usual = std::min(seconds * kFinalsShare, kMostFinalsSeconds);
    return std::min(std::max(usual, needed), seconds * kMostFinalsShare);
  }

  void tell(std::string_view stage, const Standings& standings) const {
    const Job& job = standings.jobs().front();
    double done = source_.seconds() / end_seconds_;
    std::optional<double> left = end_seconds_ - source_.seconds();
    if (end_seconds_ == kForever) {
      constexpr double kEnoughToTell = 0.05;
      const double within = static_cast<double>(standings.trials(0).size()) / limits_.trials;
      done = (static_cast<double>(weight_) + within) / static_cast<double>(weights_.size());
      left =
          done < kEnoughToTell ? std::nullopt : std::optional(source_.seconds() * (1 / done - 1));
    }
    hooks_.progress(fmt::format("{} {}, {}: {} trials", job.layer, dtype_name(job.problem.dtype),
                                stage, trials_),
                    done, left);
  }

  SearchHooks search_hooks(const Standings& standings) {
    return {.ended =
                [this, &standings](std::size_t job, const Trial& trial) {
                  journal_.add_trial(spent(), weight_, {job, trial});
                  ++trials_;
                  tell("searching", standings);
                },
            .stop = hooks_.interrupted};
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
    SearchHooks hooks = search_hooks(standings);
    const auto candidates =
        search(source_, space_, options_, until - finals - play_off_seconds, hooks, standings);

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
      if (result.search) {
        result.search->candidates = candidates[static_cast<std::size_t>(job - weight.jobs.begin())];
      }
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
