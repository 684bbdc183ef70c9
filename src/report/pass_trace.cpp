#include <cmath>

#include "input/json.h"
#include "report/summary.h"

namespace rvvtune {

std::string passes_trace(const Report& report) {
  const std::string title = fmt::format("{} ({})", report.model, report.timing_name());
  Json events = Json::array();
  for (std::size_t index = 0; index < report.passes.size(); ++index) {
    const Pass& pass = report.passes[index];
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
    const std::string dtype = dtype_name(pass.format.dtype);
    events.push_back({{"name", "process_name"},
                      {"ph", "M"},
                      {"pid", index + 1},
                      {"tid", index + 1},
                      {"args", {{"name", fmt::format("{}, {}, {}", title, dtype, pass.config)}}}});
    double start_ns = 0;
    for (const Phase& phase : pass.phases) {
      slice(phase.name + (phase.partial ? ", without the layers left out" : ""), start_ns,
            start_ns + phase.ns + 2, {{"tokens", phase.tokens}, {"partial", phase.partial}});
      for (const Call& call : phase.calls) {
        const Operator& op = phase.operators[call.op];
        slice(op.layer.name, start_ns + call.start_ns, start_ns + call.start_ns + call.ns,
              {{"problem", describe(op.problem)},
               {"kernel", op.kernel},
               {"threads", op.config.threads}});
      }
      start_ns += phase.ns + 3;
    }
  }
  Json trace = {{"displayTimeUnit", "ms"}, {"traceEvents", events}};
  if (report.interrupted) {
    trace["interrupted"] = true;
  }
  return json_text(trace, -1) + '\n';
}

}  // namespace rvvtune
