#include "report/result_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "machine/statistics.h"

namespace rvvtune {
namespace {

void add_counters(Json& json, const Problem& problem, const std::vector<Count>& counts) {
  Json values = Json::object();
  Json reasons = Json::object();
  Json notes = Json::object();
  for (const Count& count : counts) {
    values[count.name] = count.value ? Json(*count.value) : Json();
    if (!count.value) {
      reasons[count.name] = count.reason;
    } else if (!count.note.empty()) {
      notes[count.name] = count.note;
    }
  }
  const auto derive = [&](const char* name, const Json& top, const char* top_name,
                          const char* bottom) {
    const Json under = values.value(bottom, Json());
    const bool known = top.is_number() && under.is_number() && under > 0;
    if (!known) {
      reasons[name] = fmt::format("it needs {}", top.is_number() ? bottom : top_name);
    }
    values[name] = known ? Json(top.get<double>() / under.get<double>()) : Json();
  };
  const auto ratio = [&](const char* name, const char* top, const char* bottom) {
    derive(name, values.value(top, Json()), top, bottom);
  };
  ratio("ipc", "instructions", "cycles");
  ratio("l1d_miss_rate", "l1d_misses", "l1d_accesses");
  ratio("l2_miss_rate", "l2_misses", "l2_accesses");
  derive("mac_per_cycle", problem.macs(), "", "cycles");
  json["counters"] = values;
  json["counters_unavailable"] = reasons;
  if (!notes.empty()) {
    json["counter_notes"] = notes;
  }
}

}  // namespace

// Warm weights need not cross the memory bus, so only the multipliers bind them.
std::optional<Bound> bound_of(const Roofs& roofs, const Problem& problem, int threads) {
  const auto peaks = roofs.macs_per_ns.find(problem.dtype);
  if (peaks == roofs.macs_per_ns.end() || !peaks->second.contains(threads)) {
    return std::nullopt;
  }
  const double peak = peaks->second.at(threads);
  const double bandwidth = roofs.bytes_per_ns.at(threads);
  const double compute_ns = problem.macs() / peak;
  const double memory_ns = problem.cold ? problem.weight_bytes() / bandwidth : 0;
  return Bound{std::max(compute_ns, memory_ns), memory_ns > compute_ns, peak, bandwidth};
}

Json measurement_json(const Problem& problem, const Measurement& measurement) {
  std::vector<double> samples = measurement.samples_ns;
  std::vector<std::int64_t> whole_ns;
  for (double& sample : samples) {
    sample = std::max(1.0, std::round(sample));
    whole_ns.push_back(static_cast<std::int64_t>(sample));
  }
  const Interval time = median_interval(samples);
  Json json = {{"kernel", measurement.kernel},
               {"config", config_json(measurement.config)},
               {"median_ns", time.median},
               {"interval_ns", {time.low, time.high}},
               {"gflops", 2 * problem.macs() / time.median},
               {"gbs", problem.operand_bytes() / time.median}};
  json.update(measurement.details);
  json["samples_ns"] = whole_ns;
  return json;
}

Json result_json(const Outcome& outcome, const std::optional<Roofs>& roofs) {
  const Problem& problem = outcome.job.problem;
  Json json = {{"layer", outcome.job.layer}, {"phase", outcome.job.phase}};
  json.update(problem_json(problem));
  if (!outcome.twins.empty()) {
    json["same_shape_as"] = outcome.twins;
  }
  json["calls"] = outcome.job.calls;
  json["config_name"] = outcome.config_name.empty() ? Json() : Json(outcome.config_name);
  json["threads"] = outcome.threads ? Json(*outcome.threads) : Json();
  json["verified"] = outcome.verdict && outcome.verdict->passed();
  json["verification"] = outcome.verdict ? verdict_json(*outcome.verdict) : Json();
  json["timed_n"] = outcome.chosen.timed_n;
  json.update(measurement_json(problem, outcome.chosen));
  add_counters(json, problem, outcome.chosen.counters);

  json["roof"] = nullptr;
  if (const auto bound =
          roofs ? bound_of(*roofs, problem, outcome.chosen.config.threads) : std::nullopt) {
    json["roof"] = {{"bound_by", bound->by_memory ? "memory" : "compute"},
                    {"share", bound->ns / json["median_ns"].get<double>()},
                    {"peak_gmacs", bound->macs_per_ns},
                    {"read_gbs", bound->bytes_per_ns}};
  }
  Json baselines = Json::object();
  if (outcome.default_config) {
    baselines["default"] = measurement_json(problem, *outcome.default_config);
  }
  if (outcome.sglang) {
    baselines["sglang"] = measurement_json(problem, *outcome.sglang);
  }
  json["baselines"] = baselines;
  json.update(outcome.extra);
  return json;
}

}  // namespace rvvtune
