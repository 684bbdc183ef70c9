#include "llama/threads.h"

namespace rvvtune {
namespace {

constexpr double kLeastGain = 1.03;

// Null if no trial is of that kind.
const ThreadTrial* fastest_of(std::span<const ThreadTrial> trials, bool pinned,
                              double EngineRun::* time) {
  const ThreadTrial* best = nullptr;
  for (const ThreadTrial& trial : trials) {
    if (trial.threading.cpu_mask.empty() != pinned &&
        (best == nullptr || trial.run.*time * kLeastGain < best->run.*time)) {
      best = &trial;
    }
  }
  return best;
}

}  // namespace

std::string cpu_mask_of(std::span<const int> cpus) {
  std::vector<int> digits(static_cast<std::size_t>(std::ranges::max(cpus)) / 4 + 1);
  for (const int cpu : cpus) {
    digits[digits.size() - 1 - static_cast<std::size_t>(cpu) / 4] |= 1 << cpu % 4;
  }
  return fmt::format("{:x}", fmt::join(digits, ""));
}

std::vector<Threading> threadings_for(const Machine& machine) {
  constexpr int kManyCores = 8;
  const int cores = machine.target.threads;
  std::vector<int> counts{cores, std::max(1, cores / 2), cores * 3 / 4, cores / 4};
  counts.resize(cores >= kManyCores ? 4 : 2);
  std::vector<Threading> all;
  for (const int threads : counts) {
    add_once(all, {threads});
    for (const Placement placement : {Placement::compact, Placement::spread}) {
      if (machine.target.chip.has_units() || machine.topology.placement_matters(threads)) {
        const std::vector<int> order = machine.topology.order(placement);
        add_once(all,
                 {threads, cpu_mask_of(std::span(order).first(static_cast<std::size_t>(threads)))});
      }
    }
  }
  return all;
}

EngineSide best_threads(std::span<const ThreadTrial> trials, bool must_pin) {
  EngineSide best;
  double best_ns = HUGE_VAL;
  for (const bool pinned : {false, true}) {
    const ThreadTrial* const prefill = fastest_of(trials, pinned, &EngineRun::prefill_ns);
    const ThreadTrial* const decode = fastest_of(trials, pinned, &EngineRun::decode_ns);
    if (prefill == nullptr) {
      continue;
    }
    if (const double ns = prefill->run.prefill_ns + decode->run.decode_ns;
        must_pin || ns * kLeastGain < best_ns) {
      best = {prefill->threading, decode->threading};
      best_ns = ns;
    }
  }
  return best;
}

}  // namespace rvvtune
