#include "forward/modelled_pass.h"

#include "machine/statistics.h"

namespace rvvtune {

PassTimes model_pass(CostSource& source, const Model& model, const std::vector<Phase>& phases) {
  PassTimes times{.memory_bytes = engine_bytes(phases.front()),
                  .note = {},
                  .phases = std::vector<PhaseTimes>(phases.size())};
  for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
    const auto calls = static_cast<double>(model.layers[layer].calls_per_token);
    const Operator& first = phases.front().operators[layer];
    times.pack_ns += calls * source.pack_ns(first.problem, first.config);
    source.open({{first.problem}, first.config.block_n}, 0);
    for (std::size_t phase = 0; phase < phases.size(); ++phase) {
      const Operator& op = phases[phase].operators[layer];
      const Measurement measured = source.measure(op.problem, std::array{op.config}, {}).front();
      times.phases[phase].operator_ns.push_back(calls * median(measured.samples_ns));
      times.phases[phase].kernels.push_back(measured.kernel);
    }
  }
  for (PhaseTimes& phase : times.phases) {
    phase.benchmark_ns = phase.operator_ns;
    phase.calls = calls_in_order(model);
    for (Call& call : phase.calls) {
      call.start_ns = phase.ns;
      call.ns = phase.operator_ns[call.layer] /
                static_cast<double>(model.layers[call.layer].calls_per_token);
      phase.ns += call.ns;
    }
  }
  return times;
}

}  // namespace rvvtune
