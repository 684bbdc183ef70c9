#include "measure/sampling.h"

#include <algorithm>

#include "machine/statistics.h"

namespace rvvtune {

// `sglang` is one of the configs and takes about two calls' time. Warming up, the yardstick and the
// counters take about four more rounds.
double calls_to_measure(std::size_t configs, std::size_t least_rounds) {
  return static_cast<double>((configs + 1) * (least_rounds + 4));
}

std::vector<std::vector<double>> sample_in_rounds(std::size_t count, const Effort& effort,
                                                  const std::function<double(std::size_t)>& time,
                                                  const std::function<double()>& clock_seconds) {
  constexpr double kTightWidth = 0.01;
  // A few quiet samples in a row look tight by chance, so the first look waits for this many.
  constexpr std::size_t kFirstLook = 30;
  const auto tight = [](const std::vector<double>& samples) {
    return median_interval(samples).relative_width() <= kTightWidth;
  };

  const double start = clock_seconds();
  std::vector<std::vector<double>> samples(count);
  for (std::size_t round = 1, next_look = kFirstLook;; ++round) {
    for (std::size_t turn = 0; turn < count; ++turn) {
      const std::size_t index = (round + turn) % count;
      samples[index].push_back(time(index));
    }
    if (round >= effort.most_rounds || effort.stop()) {
      break;
    }
    if (round < effort.least_rounds) {
      continue;
    }
    const double spent = clock_seconds() - start;
    if (spent + spent / static_cast<double>(round) > effort.seconds) {
      break;
    }
    if (round >= next_look) {
      if (std::ranges::all_of(samples, tight)) {
        break;
      }
      next_look += next_look / 4;
    }
  }
  return samples;
}

}  // namespace rvvtune
