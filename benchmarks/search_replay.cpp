// search-replay SPACE M N K DTYPE: times every config of a space on this machine, then replays
// searches on that recording. It prints what share of the best speed each strategy reaches in 100
// trials.
#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "input/error.h"
#include "input/json.h"
#include "input/words.h"
#include "machine/statistics.h"
#include "measure/clock_source.h"
#include "recorded_source.h"
#include "tuner/finals.h"

namespace rvvtune {
namespace {

constexpr std::size_t kTrials = 100;
constexpr std::uint64_t kSeeds = 20;
constexpr std::size_t kRecordedRounds = 21;

struct Recording {
  std::map<Config, double> costs;
  double noise = 0;
};

// Each sample is a ratio to `default`, timed just before it, so that drift does not pick the best.
Recording record(const Machine& machine, const Problem& problem, const Space& space) {
  const Config usual = named_config("default", machine.target, problem);
  std::vector<Config> configs = space.candidates(problem);
  configs.insert(configs.end(), {usual, named_config("sglang", machine.target, problem)});
  ClockSource source(machine, machine.target.threads, 1);
  source.open({{problem}, std::ranges::max(configs, {}, &Config::block_n).block_n}, 0);

  std::map<Config, std::vector<double>> ratios;
  std::vector<double> usual_ns;
  std::mt19937_64 random(1);
  for (std::size_t round = 0; round < kRecordedRounds; ++round) {
    std::ranges::shuffle(configs, random);
    for (const Config& config : configs) {
      const std::vector<double> times = source.sample(problem, std::array{usual, config});
      usual_ns.push_back(times[0]);
      ratios[config].push_back(times[1] / times[0]);
    }
  }
  Recording recording;
  const double scale = median(usual_ns);
  std::vector<double> deviations;
  for (const auto& [config, samples] : ratios) {
    const double middle = median(samples);
    recording.costs[config] = scale * middle;
    for (const double sample : samples) {
      deviations.push_back(std::abs(std::log(sample / middle)));
    }
  }
  constexpr double kDeviationsInASigma = 1.4826;  // of the median absolute deviation, for a normal
  recording.noise =
      kDeviationsInASigma * median(deviations) / std::numbers::sqrt2;  // a ratio has two samples'
  return recording;
}

// The speed of the search's winner, as a share of the best, for each seed.
std::vector<double> replay(const Machine& machine, const Problem& problem, const Space& space,
                           const Recording& recording, Strategy strategy) {
  const double best = std::ranges::min_element(recording.costs, {}, [](const auto& entry) {
                        return entry.second;
                      })->second;
  std::vector<double> shares;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    RecordedSource source(
        machine, [&](const Problem&, const Config& config) { return recording.costs.at(config); },
        seed);
    source.noise = recording.noise;
    Standings standings({{"layer", "", problem, 1}}, [](const Config&) { return true; });
    const SearchOptions options{
        .strategy = strategy, .seed = seed, .trials = kTrials, .baseline_threads = {}};
    search(source, space, options, HUGE_VAL, std::array{*options.trials}, {}, standings);
    const auto winners = play_off(source, standings, options, source.seconds() / 5, {});
    shares.push_back(winners ? best / recording.costs.at(winners->front()) : 0);
  }
  return shares;
}

void run_replay(const std::vector<std::string>& words) {
  if (words.size() != 5) {
    throw InputError("usage: search-replay SPACE M N K DTYPE");
  }
  const auto size = [&](std::size_t place) {
    return parse_integer("a size", words[place], 1, 1 << 20);
  };
  const rvvgemm_dtype dtype = parse_dtype("dtype", words[4]);
  const Problem problem = problem_of({"layer", size(2), size(3), false, 1, false},
                                     {dtype, rvvgemm::format_of(dtype).usual_x_type,
                                      rvvgemm::format_of(dtype).usual_group_size(), false},
                                     size(1), true);
  const Machine machine = this_machine();
  Space space(machine);
  const Json file = read_json(words[0], kMostSettingsBytes);
  space.change(Field(file, words[0]));
  space.fix_placement(Placement::compact);

  const Recording recording = record(machine, problem, space);
  fmt::print("| {} | {} | {:.1f}% |", describe(problem), recording.costs.size(),
             100 * recording.noise);
  for (const Strategy strategy : {Strategy::guided, Strategy::random}) {
    const std::vector<double> shares = replay(machine, problem, space, recording, strategy);
    fmt::print(" {:.1f}% ({:.1f}%) |", 100 * median(shares), 100 * std::ranges::min(shares));
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace rvvtune

int main(int argc, char** argv) {
  try {
    rvvtune::run_replay({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "search-replay: %s\n", error.what()));
    return 2;
  }
}
