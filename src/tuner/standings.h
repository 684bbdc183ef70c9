// What the trials of one weight have shown so far. A search is a function of this and of its seed,
// so reading a journal back puts it where it was.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "result/result.h"
#include "workload/selection.h"

namespace rvvtune {

// Costs closer than this are equal, and fewer threads decide.
inline constexpr double kEqualWithin = 0.02;

class Standings {
 public:
  // Only configs that `may_win` accepts are ranked.
  Standings(std::vector<Job> jobs, std::function<bool(const Config&)> may_win);

  void add(std::size_t job, Trial trial);

  [[nodiscard]] const std::vector<Job>& jobs() const { return jobs_; }
  [[nodiscard]] const std::vector<Trial>& trials(std::size_t job) const { return trials_[job]; }
  [[nodiscard]] bool tried(std::size_t job, const Config& config) const {
    return tried_[job].contains(config);
  }
  [[nodiscard]] bool failed(std::size_t job, const Config& config) const;
  [[nodiscard]] bool may_win(const Config& config) const { return may_win_(config); }

  // The cheapest, on the layout of `like` if that is given. Null if there is none. It is valid
  // until the next add().
  [[nodiscard]] const Trial* leader(std::size_t job,
                                    const std::optional<Config>& like = std::nullopt) const;

  // All on the layout of `like`, the cheapest first.
  [[nodiscard]] std::vector<Trial> ranked(std::size_t job, const Config& like) const;

  // One config of each layout tried, by the time of a whole request on that layout. A job that has
  // not been tried there counts with its best anywhere, or if `complete_only` rules the layout out.
  [[nodiscard]] std::vector<Config> layouts(bool complete_only) const;

 private:
  std::vector<Job> jobs_;
  std::function<bool(const Config&)> may_win_;
  std::vector<std::vector<Trial>> trials_;
  std::vector<std::set<Config>> tried_;
  std::vector<std::set<std::pair<double, std::size_t>>> ranking_;  // cost, and place in trials_
  std::vector<Config> layouts_;
};

}  // namespace rvvtune
