#include "userkernel/sources.h"

#include "measure/clock_source.h"

namespace rvvtune {

double RunnerSource::memory_for(const Workload& workload) const {
  return bytes_to_time(machine_, workload);
}

double RunnerSource::estimate_ns(const Problem& problem) {
  return runner_.ask({Verb::estimate, {problem}}).numbers.at(0);
}

// JSON has no infinity.
void RunnerSource::open(const Workload& workload, double search_seconds) {
  runner_.ask({Verb::open,
               workload.problems,
               {},
               {workload.widest_block_n},
               {std::min(search_seconds, 1e9)}});
}

std::vector<double> RunnerSource::sample(const Problem& problem, std::span<const Config> configs) {
  return runner_.ask({Verb::sample, {problem}, {configs.begin(), configs.end()}}).numbers;
}

std::int64_t RunnerSource::sampled_n(const Problem& problem) const {
  return static_cast<std::int64_t>(runner_.ask({Verb::sampled_n, {problem}}).numbers.at(0));
}

std::vector<Measurement> RunnerSource::measurements_for(Request request) {
  request.effort.seconds = std::clamp(request.effort.seconds, 0.0, 1e9);
  return mapped(runner_.ask(request).measured, &Result::chosen);
}

std::vector<Measurement> RunnerSource::measure(const Problem& problem,
                                               std::span<const Config> configs,
                                               const Effort& effort) {
  return measurements_for({Verb::measure, {problem}, {configs.begin(), configs.end()}, {}, effort});
}

std::vector<Measurement> RunnerSource::measure_each(std::span<const Contender> contenders,
                                                    const Effort& effort) {
  return measurements_for({Verb::measure_each,
                           mapped(contenders, &Contender::problem),
                           mapped(contenders, &Contender::config),
                           {},
                           effort});
}

// All problems have the tile's dtype, which the runner knows.
std::optional<Roofs> RunnerSource::roofs(std::span<const rvvgemm_dtype> /*dtypes*/,
                                         std::span<const int> threads, double seconds) {
  return runner_.ask({Verb::roofs, {}, {}, {threads.begin(), threads.end()}, {seconds}}).roofs;
}

double RunnerSource::pack_ns(const Problem& problem, const Config& config) {
  return runner_.ask({Verb::pack, {problem}, {config}}).numbers.at(0);
}

}  // namespace rvvtune
