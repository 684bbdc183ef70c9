#include "result/result.h"

namespace rvvtune {

std::string Roof::text() const {
  return fmt::format("{:.0f}% {}", 100 * share, by_memory ? "memory" : "compute");
}

// Warm weights need not cross the memory bus, so only the multipliers bind them.
std::optional<Roof> roof_of(const std::optional<Roofs>& roofs, const Problem& problem, int threads,
                            double ns) {
  const std::string dtype = dtype_name(problem.dtype);
  if (!roofs || !roofs->macs_per_ns.contains(dtype) ||
      !roofs->macs_per_ns.at(dtype).contains(threads)) {
    return std::nullopt;
  }
  const double peak = roofs->macs_per_ns.at(dtype).at(threads);
  const double bandwidth = roofs->bytes_per_ns.at(threads);
  const double compute_ns = problem.macs() / peak;
  const double memory_ns = problem.cold ? problem.weight_bytes() / bandwidth : 0;
  return Roof{memory_ns > compute_ns, std::max(compute_ns, memory_ns) / ns, peak, bandwidth};
}

void Result::complete(const std::optional<Verdict>& found, const std::optional<Roofs>& roofs) {
  verdict = found;
  verified = found && found->passed();
  skipped_verification = !found;
  roof = roof_of(roofs, problem, chosen.config.threads, chosen.median_ns());

  const auto count = [this](const char* name) {
    const auto counter = std::ranges::find(chosen.counters, name, &Count::name);
    return counter == chosen.counters.end() ? std::nullopt : counter->value;
  };
  for (const auto& [name, top, bottom] : {std::tuple("ipc", "instructions", "cycles"),
                                          std::tuple("l1d_miss_rate", "l1d_misses", "l1d_accesses"),
                                          std::tuple("l2_miss_rate", "l2_misses", "l2_accesses"),
                                          std::tuple("mac_per_cycle", "", "cycles")}) {
    const std::optional<double> above = *top == '\0' ? problem.macs() : count(top);
    const double below = count(bottom).value_or(0);
    chosen.counters.push_back(
        above && below > 0
            ? Count{name, *above / below, ""}
            : Count{name, std::nullopt, fmt::format("it needs {}", above ? bottom : top)});
  }
}

std::vector<std::pair<std::string_view, const Measurement*>> Result::baselines() const {
  std::vector<std::pair<std::string_view, const Measurement*>> present;
  for (const auto& [name, timed] :
       {std::pair("sglang", &sglang), std::pair("default", &default_config),
        std::pair("ggml", &ggml)}) {
    if (*timed) {
      present.emplace_back(name, &**timed);
    }
  }
  return present;
}

std::optional<double> speed_up_over_default(const std::vector<Result>& results) {
  std::map<Problem, std::pair<double, double>> fastest;  // default's time, and the result's
  for (const Result& result : results) {
    if (result.default_config) {
      const std::pair times(result.calls * result.default_config->median_ns(),
                            result.calls * result.chosen.median_ns());
      auto& best = fastest.try_emplace(result.problem, times).first->second;
      best = times.second < best.second ? times : best;
    }
  }
  std::pair<double, double> all;
  for (const auto& [problem, times] : fastest) {
    all = {all.first + times.first, all.second + times.second};
  }
  return all.second > 0 ? std::optional(all.first / all.second) : std::nullopt;
}

}  // namespace rvvtune
