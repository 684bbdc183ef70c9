#include "tuner/proposer.h"

#include <algorithm>
#include <climits>
#include <random>
#include <utility>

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

// The library's own schedule for the layout, or else the leader's with a block of the same size.
std::optional<Config> Proposer::opening(const Standings& standings, std::size_t job,
                                        const Config& layout) const {
  Config own = default_for_layout(target_, standings.jobs()[job].problem, layout.layout());
  Config carried = own;
  if (const Trial* const leader = standings.leader(job)) {
    own.threads = leader->config.threads;
    own.prefetch = leader->config.prefetch;
    carried = leader->config;
    carried.kb = static_cast<int>(std::int64_t{carried.kb} * carried.block_n / layout.block_n);
    carried.block_n = layout.block_n;
    carried.format = layout.format;
  }
  for (const Config& wanted : {own, carried}) {
    if (const auto found = nearest(wanted); found && !standings.tried(job, *found)) {
      return found;
    }
  }
  return std::nullopt;
}

std::optional<Config> Proposer::change_one(const Standings& standings, std::size_t job,
                                           const Config& layout, int reach) {
  const Trial* const leader = standings.leader(job, layout);
  const std::optional<Config> from = leader != nullptr ? nearest(leader->config) : std::nullopt;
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

  const auto open = [&](const Config& layout, bool only_if_new) {
    const bool passed_over = only_if_new && standings.leader(job, layout) != nullptr;
    return passed_over ? std::nullopt : opening(standings, job, layout);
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
  if (const Trial* const leader = standings.leader(job, top); !next && leader != nullptr) {
    order_around(leader->config);
  }
  return next;
}

// Sorts what is left of order_, the nearest to the leader first.
void Proposer::order_around(const Config& leader) {
  if (std::exchange(ordered_for_, leader) == leader) {
    return;
  }
  const std::span<Config> left = std::span(order_).subspan(done_);
  auto ranks =
      mapped(left, [&](const Config& one) { return std::pair(distance(leader, one), one); });
  std::ranges::stable_sort(ranks, {}, &std::pair<int, Config>::first);
  std::ranges::transform(ranks, left.begin(), &std::pair<int, Config>::second);
}

std::optional<Config> Proposer::next(const Standings& standings, std::size_t job) {
  for (const Config& config : first_) {
    if (!standings.tried(job, config)) {
      return config;
    }
  }
  if (const auto config = strategy_ == Strategy::guided ? guided(standings, job) : std::nullopt) {
    return config;
  }
  while (done_ < order_.size() && standings.tried(job, order_[done_])) {
    ++done_;
  }
  return done_ < order_.size() ? std::optional(order_[done_]) : std::nullopt;
}

}  // namespace rvvtune
