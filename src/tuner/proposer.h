// Chooses the config to try next.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tuner/space.h"
#include "tuner/standings.h"

namespace rvvtune {

enum class Strategy : std::uint8_t { guided, exhaustive, random };

inline const std::vector<std::string> kStrategyNames{"guided", "exhaustive", "random"};

// For one job. Every strategy starts with `first`, in order. The guided one then tries, in this
// order and going back whenever a new leader appears:
//   1. on the leading layouts, the job's best schedule from elsewhere and the library's own;
//   2. one parameter of the leader changed by one step, the least explored parameter first;
//   3. the layouts beside the leading one;
//   4. one parameter changed by any amount, on the three leading layouts;
//   5. the rest, nearest to the leader first.
class Proposer {
 public:
  Proposer(const Space& space, std::vector<Config> candidates, std::vector<Config> first,
           const Target& target, Strategy strategy, std::uint64_t seed);

  // Nothing once every candidate has been tried.
  std::optional<Config> next(const Standings& standings, std::size_t job);

 private:
  [[nodiscard]] int steps(int Config::* field, int from, int to) const;
  [[nodiscard]] int distance(const Config& from, const Config& to) const;
  [[nodiscard]] std::optional<Config> nearest(const Config& wanted) const;
  [[nodiscard]] std::optional<Config> opening(const Standings& standings, std::size_t job,
                                              const Config& layout) const;
  std::optional<Config> change_one(const Standings& standings, std::size_t job,
                                   const Config& layout, int reach);
  std::optional<Config> guided(const Standings& standings, std::size_t job);
  void order_around(const Config& leader);

  const Space& space_;
  std::vector<Config> sorted_;
  std::vector<Config> order_;  // shuffled, unless the strategy is exhaustive
  std::size_t done_ = 0;       // all before this place in order_ have been tried
  std::optional<Config> ordered_for_;
  std::vector<Config> first_;
  std::vector<Config> tiles_;    // one config for each method, LMUL and rows
  std::vector<Config> layouts_;  // one for each layout
  Target target_;
  Strategy strategy_;
  mutable std::map<Config, std::optional<Config>> nearest_;
};

}  // namespace rvvtune
