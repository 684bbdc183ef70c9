#include "tuner/opening.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace rvvtune {
namespace {

double octaves_apart(const Config& a, const Config& b) {
  double total = 0;
  for (const Parameter& parameter : parameters()) {
    total += std::abs(std::log2((a.*parameter.field + 1.0) / (b.*parameter.field + 1.0)));
  }
  return total;
}

struct Nearest {
  double apart = HUGE_VAL;
  Config config;
};

}  // namespace

bool default_may_stay(const Target& target, const SearchOptions& options,
                      const Standings& standings) {
  for (std::size_t job = 0; job < standings.jobs().size(); ++job) {
    const Config usual = options.baseline("default", target, standings.jobs()[job].problem);
    if (!standings.may_win(usual) || standings.failed(job, usual)) {
      return false;
    }
  }
  return true;
}

std::vector<Config> needed_openings(const Space& space, const Target& target,
                                    const SearchOptions& options, const Standings& standings) {
  if (default_may_stay(target, options, standings) || !standings.layouts(true).empty()) {
    return {};
  }
  const std::size_t jobs = standings.jobs().size();
  std::map<std::pair<int, int>, std::vector<Nearest>> by_layout;
  for (std::size_t job = 0; job < jobs; ++job) {
    const Problem& problem = standings.jobs()[job].problem;
    const Config usual = options.baseline("default", target, problem);
    const Config sglang = options.baseline("sglang", target, problem);
    for (const Config& config : space.candidates(problem)) {
      Nearest& nearest =
          by_layout.try_emplace({config.block_n, config.format}, jobs).first->second[job];
      const double apart = config == sglang ? 0 : octaves_apart(config, usual);
      if (apart < nearest.apart && !standings.failed(job, config)) {
        nearest = {apart, config};
      }
    }
  }
  std::vector<Config> openings;
  double least = HUGE_VAL;
  for (const auto& [layout, nearest] : by_layout) {
    if (const double apart = std::ranges::max(nearest, {}, &Nearest::apart).apart; apart < least) {
      least = apart;
      openings = mapped(nearest, &Nearest::config);
    }
  }
  return openings;
}

}  // namespace rvvtune
