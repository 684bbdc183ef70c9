#include "tuner/proposer.h"

#include <algorithm>
#include <climits>
#include <random>

namespace rvvtune {
namespace {

constexpr std::size_t kLeadingLayouts = 3;
constexpr int kAnyReach = INT_MAX;

// The parameters that change alone, the likeliest to matter first. The tile is one more.
constexpr std::array kAxes{&Config::prefetch, &Config::threads, &Config::kb, &Config::unroll,
                           &Config::mb};

bool same_tile(const Config& a, const Config& b) {
  return a.method == b.method && a.lmul == b.lmul && a.tile_rows == b.tile_rows;
}

template <class Same>
std::vector<Config> one_of_each(const std::vector<Config>& configs, const Same& same) {
  std::vector<Config> kinds;
  for (const Config& config : configs) {
    if (std::ranges::none_of(kinds, [&](const Config& kind) { return same(kind, config); })) {
      kinds.push_back(config);
    }
  }
  return kinds;
}

}  // namespace

Proposer::Proposer(const Space& space, std::vector<Config> candidates, std::vector<Config> first,
                   const Target& target, Strategy strategy, std::uint64_t seed)
    : space_(space),
      sorted_(std::move(candidates)),
      first_(std::move(first)),
      target_(target),
      strategy_(strategy) {
  std::ranges::sort(sorted_);
  order_ = sorted_;
  if (strategy != Strategy::exhaustive) {
    // Not std::shuffle, whose result differs between libraries.
    std::mt19937_64 random(seed);
    for (std::size_t left = order_.size(); left > 1; --left) {
      std::swap(order_[left - 1], order_[random() % left]);
    }
  }
  tiles_ = one_of_each(order_, same_tile);
  std::ranges::stable_sort(tiles_, std::greater(),
                           [](const Config& tile) { return tile.tile_rows * tile.lmul; });
  layouts_ =
      one_of_each(sorted_, [](const Config& a, const Config& b) { return a.same_layout(b); });
}

int Proposer::steps(int Config::* field, int from, int to) const {
  const std::vector<int>& values = space_.values(field);
  const auto apart = std::ranges::lower_bound(values, from) - std::ranges::lower_bound(values, to);
  return from == to ? 0 : std::max(1, static_cast<int>(std::abs(apart)));
}

int Proposer::distance(const Config& from, const Config& to) const {
  int total = 0;
  for (const Parameter& parameter : parameters()) {
    if (from.*parameter.field != to.*parameter.field) {
      total += 1 + steps(parameter.field, from.*parameter.field, to.*parameter.field);
    }
  }
  return total;
}

// The candidate most like `wanted` on its layout, and with its tile if that layout has it.
std::optional<Config> Proposer::nearest(const Config& wanted) const {
  const auto [known, is_new] = nearest_.try_emplace(wanted);
  if (is_new) {
    const auto layout = [](const Config& config) {
      return std::pair(config.block_n, config.format);
    };
    const auto range = std::ranges::equal_range(sorted_, layout(wanted), {}, layout);
    if (std::ranges::binary_search(range, wanted)) {
      known->second = wanted;
    } else if (!range.empty()) {
      known->second = *std::ranges::min_element(range, {}, [&](const Config& config) {
        return std::pair(!same_tile(config, wanted), distance(config, wanted));
      });
    }
  }
  return known->second;
}

// The same schedule on another layout, with a block of the same size.
Config Proposer::carried(const Config& from, const Config& layout) {
  Config config = from;
  config.block_n = layout.block_n;
  config.format = layout.format;
  config.kb = from.kb * from.block_n / layout.block_n;
  return config;
}

std::vector<Config> Proposer::openings(const Standings& standings, std::size_t job,
                                       const Config& layout) const {
  Config own = default_for_layout(target_, standings.jobs()[job].problem, layout.layout());
  std::vector<Config> wanted;
  for (const Trial& leader : standings.leaders(job, 1)) {
    own.threads = leader.config.threads;
    own.prefetch = leader.config.prefetch;
    wanted.push_back(leader.config.same_layout(layout) ? leader.config
                                                       : carried(leader.config, layout));
  }
  wanted.insert(wanted.begin(), own);
  std::vector<Config> untried;
  for (const Config& config : wanted) {
    if (const auto found = nearest(config); found && !standings.tried(job, *found)) {
      untried.push_back(*found);
    }
  }
  return untried;
}

std::optional<Config> Proposer::change_one(const Standings& standings, std::size_t job,
                                           const Config& layout, int reach) {
  const std::vector<Trial> leader = standings.leaders(job, 1, layout);
  const std::optional<Config> from = leader.empty() ? std::nullopt : nearest(leader.front().config);
  if (!from) {
    return std::nullopt;
  }
  std::optional<Config> best;
  std::pair<std::ptrdiff_t, int> best_rank;
  // The fewer trials had this value, the more there is to learn from it.
  const auto consider = [&](const Config& config, int apart, const auto& has_value) {
    if (apart <= reach && !standings.tried(job, config) &&
        std::ranges::binary_search(sorted_, config)) {
      const std::pair rank(std::ranges::count_if(standings.trials(job), has_value, &Trial::config),
                           apart);
      if (!best || rank < best_rank) {
        best = config;
        best_rank = rank;
      }
    }
  };
  for (const auto field : kAxes) {
    for (const int value : space_.values(field)) {
      Config config = *from;
      config.*field = value;
      consider(config, steps(field, (*from).*field, value),
               [&](const Config& tried) { return tried.*field == value; });
    }
  }
  for (const Config& tile : tiles_) {
    Config config = *from;
    config.method = tile.method;
    config.lmul = tile.lmul;
    config.tile_rows = tile.tile_rows;
    const bool tallest = std::ranges::none_of(tiles_, [&](const Config& other) {
      return other.method == tile.method && other.lmul == tile.lmul &&
             other.tile_rows > tile.tile_rows;
    });
    if (const auto found = nearest(config); found && same_tile(*found, tile)) {
      consider(*found, tallest ? 1 : 2,
               [&](const Config& tried) { return same_tile(tried, tile); });
    }
  }
  return best;
}

std::optional<Config> Proposer::guided(const Standings& standings, std::size_t job) {
  std::vector<Config> leading = standings.layouts(false);
  std::erase_if(leading, [this](const Config& layout) { return !nearest(layout); });
  if (leading.empty()) {
    leading.push_back(layouts_.front());
  }
  leading.resize(std::min(leading.size(), kLeadingLayouts));
  const Config& top = leading.front();

  const auto open = [&](const Config& layout, bool only_if_new) -> std::optional<Config> {
    if (only_if_new && !standings.leaders(job, 1, layout).empty()) {
      return std::nullopt;
    }
    const std::vector<Config> untried = openings(standings, job, layout);
    return untried.empty() ? std::nullopt : std::optional(untried.front());
  };
  const auto open_within = [&](int reach, bool only_if_new) -> std::optional<Config> {
    for (const Config& layout : layouts_) {
      const bool near = steps(&Config::block_n, top.block_n, layout.block_n) <= reach;
      if (auto config = near ? open(layout, only_if_new) : std::nullopt) {
        return config;
      }
    }
    return std::nullopt;
  };

  // The layouts beside the leader get one early trial, so that a short search sees block_n too.
  constexpr std::size_t kTrialsBeforeLayouts = 7;
  std::optional<Config> next = open(top, true);
  if (!next && standings.trials(job).size() >= kTrialsBeforeLayouts) {
    next = open_within(1, true);
  }
  next = next ? next : change_one(standings, job, top, 1);
  next = next ? next : open_within(1, false);
  next = next ? next : change_one(standings, job, top, kAnyReach);
  next = next ? next : open_within(kAnyReach, false);
  for (const int reach : {1, kAnyReach}) {
    for (const Config& layout : leading) {
      next = next ? next : change_one(standings, job, layout, reach);
    }
  }
  if (const auto leader = standings.leaders(job, 1, top); !next && !leader.empty()) {
    next = nearest_untried(standings, job, leader.front().config);
  }
  return next;
}

std::optional<Config> Proposer::nearest_untried(const Standings& standings, std::size_t job,
                                                const Config& leader) {
  if (ordered_for_ != leader) {
    std::vector<std::pair<int, std::size_t>> ranks;
    for (std::size_t place = done_; place < order_.size(); ++place) {
      ranks.emplace_back(distance(leader, order_[place]), place);
    }
    std::ranges::sort(ranks);
    const std::vector<Config> before = order_;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      order_[done_ + i] = before[ranks[i].second];
    }
    ordered_for_ = leader;
  }
  return next_in_order(standings, job);
}

std::optional<Config> Proposer::next_in_order(const Standings& standings, std::size_t job) {
  while (done_ < order_.size() && standings.tried(job, order_[done_])) {
    ++done_;
  }
  return done_ < order_.size() ? std::optional(order_[done_]) : std::nullopt;
}

std::optional<Config> Proposer::next(const Standings& standings, std::size_t job) {
  for (const Config& config : first_) {
    if (!standings.tried(job, config)) {
      return config;
    }
  }
  const std::optional<Config> config =
      strategy_ == Strategy::guided ? guided(standings, job) : std::nullopt;
  return config ? config : next_in_order(standings, job);
}

}  // namespace rvvtune
