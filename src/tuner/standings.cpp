#include "tuner/standings.h"

#include <algorithm>

namespace rvvtune {

Standings::Standings(std::vector<Job> jobs, std::function<bool(const Config&)> may_win)
    : jobs_(std::move(jobs)),
      may_win_(std::move(may_win)),
      trials_(jobs_.size()),
      tried_(jobs_.size()),
      ranking_(jobs_.size()) {}

void Standings::add(std::size_t job, Trial trial) {
  tried_[job].insert(trial.config);
  if (trial.status != TrialStatus::timed) {
    std::erase_if(ranking_[job], [&](const auto& ranked) {
      return trials_[job][ranked.second].config == trial.config;
    });
  } else if (may_win_(trial.config)) {
    ranking_[job].emplace(trial.cost_ns, trials_[job].size());
    if (std::ranges::none_of(
            layouts_, [&](const Config& known) { return known.same_layout(trial.config); })) {
      layouts_.push_back(trial.config);
    }
  }
  trials_[job].push_back(std::move(trial));
}

bool Standings::failed(std::size_t job, const Config& config) const {
  return std::ranges::any_of(trials_[job], [&](const Trial& trial) {
    return trial.status != TrialStatus::timed && trial.config == config;
  });
}

const Trial* Standings::leader(std::size_t job, const std::optional<Config>& like) const {
  for (const auto& [cost, place] : ranking_[job]) {
    if (!like || like->same_layout(trials_[job][place].config)) {
      return &trials_[job][place];
    }
  }
  return nullptr;
}

std::vector<Trial> Standings::ranked(std::size_t job, const Config& like) const {
  auto all = mapped(ranking_[job], [&](const auto& rank) { return trials_[job][rank.second]; });
  std::erase_if(all, [&](const Trial& trial) { return !like.same_layout(trial.config); });
  return all;
}

std::vector<Config> Standings::layouts(bool complete_only) const {
  std::vector<std::pair<double, Config>> totals;
  for (const Config& layout : layouts_) {
    double total = 0;
    bool complete = true;
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
      const Trial* best = leader(job, layout);
      complete = complete && best != nullptr;
      best = best != nullptr ? best : leader(job);
      total += best != nullptr ? jobs_[job].calls * best->cost_ns : 0;
    }
    if (complete || !complete_only) {
      totals.emplace_back(total, layout);
    }
  }
  std::ranges::stable_sort(totals, {}, &std::pair<double, Config>::first);
  return mapped(totals, &std::pair<double, Config>::second);
}

}  // namespace rvvtune
