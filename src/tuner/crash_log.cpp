#include "tuner/crash_log.h"

#include <set>

namespace rvvtune {

CrashLog::CrashLog(CostSource& source, const std::vector<WeightJobs>& weights,
                   const Journal& journal, std::function<void(const std::string&)> if_it_crashes)
    : source_(source), journal_(journal), if_it_crashes_(std::move(if_it_crashes)) {
  std::set<std::pair<Problem, Config>> crashed;
  for (std::size_t weight = 0; weight < weights.size(); ++weight) {
    const std::vector<Job>& jobs = weights[weight].jobs;
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      places_[jobs[job].problem] = {weight, job};
    }
    for (const Journal::Entry& entry : journal.trials_of(weight)) {
      if (entry.trial.status == TrialStatus::crashed && entry.job < jobs.size()) {
        crashed.emplace(jobs[entry.job].problem, entry.trial.config);
      }
    }
  }
  source_.guard = {
      .about_to_run = [this](const Problem& problem,
                             const Config& config) { if_it_crashes_(line_for(problem, config)); },
      .has_crashed = [crashed](
                         const Problem& problem,
                         const Config& config) { return crashed.contains({problem, config}); }};
}

CrashLog::~CrashLog() {
  source_.guard = {};
  if_it_crashes_("");
}

std::string CrashLog::line_for(const Problem& problem, const Config& config) const {
  const auto place = places_.find(problem);
  if (place == places_.end()) {
    return "";
  }
  return Journal::trial_line(
      journal_.seconds_spent() + source_.seconds(), place->second.weight,
      {place->second.job,
       {config, TrialStatus::crashed, 0, 0, "it ended the process with a signal"}});
}

}  // namespace rvvtune
