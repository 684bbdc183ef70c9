#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/pass_report.h"
#include "report/result_json.h"

namespace rvvtune {
namespace {

Json phase_json(const Phase& phase, const PhaseTimes& times, const std::optional<Roofs>& roofs) {
  Json operators = Json::array();
  double weight_bytes = 0;
  for (std::size_t layer = 0; layer < phase.operators.size(); ++layer) {
    const Operator& op = phase.operators[layer];
    const auto calls = static_cast<double>(op.layer.calls_per_token);
    const double ns = times.operator_ns[layer];
    weight_bytes += calls * op.problem.weight_bytes();
    Json json = {{"layer", op.layer.name},
                 {"m", op.problem.m},
                 {"n", op.problem.n},
                 {"k", op.problem.k},
                 {"dtype", rvvgemm::dtype_info(op.problem.dtype).name},
                 {"calls", op.layer.calls_per_token},
                 {"ns", ns},
                 {"share", ns / times.ns},
                 {"predicted_ns", times.benchmark_ns[layer]},
                 {"kernel", times.kernels[layer]},
                 {"config", config_json(op.config)},
                 {"fallback", op.fallback.empty() ? Json() : Json(op.fallback)},
                 {"side_cache", op.layer.tied},
                 {"roof", nullptr}};
    if (const auto bound = roofs ? bound_of(*roofs, op.problem, op.config.threads) : std::nullopt) {
      json["roof"] = {{"bound_by", bound->by_memory ? "memory" : "compute"},
                      {"share", calls * bound->ns / ns}};
    }
    operators.push_back(std::move(json));
  }
  const auto tokens = static_cast<double>(phase.tokens);
  Json bound;
  if (roofs) {
    const double bandwidth =
        std::ranges::max_element(roofs->bytes_per_ns, {}, &Rates::value_type::second)->second;
    bound = tokens * 1e9 * bandwidth / weight_bytes;
  }
  return {
      {"tokens", phase.tokens},
      {"ns", times.ns},
      {"tokens_per_s", tokens * 1e9 / times.ns},
      {"predicted_ns", std::accumulate(times.benchmark_ns.begin(), times.benchmark_ns.end(), 0.0)},
      {"bandwidth_bound_tokens_per_s", bound},
      {"operators", operators}};
}

}  // namespace

Json pass_json(const Pass& pass, const std::optional<Roofs>& roofs) {
  Json json = problem_json(pass.phases.front().operators.front().problem);
  for (const char* of_one_layer : {"m", "n", "k", "bias", "cache"}) {
    json.erase(of_one_layer);
  }
  json.update({{"config", pass.config},
               {"pack_ns", pass.times.pack_ns},
               {"memory_bytes", pass.times.memory_bytes},
               {"ran", pass.ran},
               {"note", pass.times.note.empty() ? Json() : Json(pass.times.note)}});
  for (std::size_t i = 0; i < pass.phases.size(); ++i) {
    json[pass.phases[i].name] = phase_json(pass.phases[i], pass.times.phases[i], roofs);
  }
  return json;
}

Json passes_trace(const std::vector<Pass>& passes, const std::string& title) {
  Json events = Json::array();
  for (std::size_t index = 0; index < passes.size(); ++index) {
    const Pass& pass = passes[index];
    // Whole nanoseconds, so that rounding cannot make a call overlap the next.
    const auto slice = [&](const std::string& name, double start_ns, double end_ns,
                           const Json& args) {
      events.push_back({{"name", name},
                        {"ph", "X"},
                        {"pid", index + 1},
                        {"tid", index + 1},
                        {"ts", std::ceil(start_ns) / 1e3},
                        {"dur", std::max(0.0, std::floor(end_ns) - std::ceil(start_ns) - 1) / 1e3},
                        {"args", args}});
    };
    const char* const dtype =
        rvvgemm::dtype_info(pass.phases.front().operators.front().problem.dtype).name;
    events.push_back({{"name", "process_name"},
                      {"ph", "M"},
                      {"pid", index + 1},
                      {"tid", index + 1},
                      {"args", {{"name", title + ", " + dtype + ", " + pass.config}}}});
    double start_ns = 0;
    for (std::size_t i = 0; i < pass.phases.size(); ++i) {
      const Phase& phase = pass.phases[i];
      const PhaseTimes& times = pass.times.phases[i];
      slice(phase.name, start_ns, start_ns + times.ns + 2, {{"tokens", phase.tokens}});
      for (const Call& call : times.calls) {
        const Operator& op = phase.operators[call.layer];
        slice(op.layer.name, start_ns + call.start_ns, start_ns + call.start_ns + call.ns,
              {{"problem", describe(op.problem)},
               {"kernel", times.kernels[call.layer]},
               {"threads", op.config.threads}});
      }
      start_ns += times.ns + 3;
    }
  }
  return {{"displayTimeUnit", "ms"}, {"traceEvents", events}};
}

}  // namespace rvvtune
