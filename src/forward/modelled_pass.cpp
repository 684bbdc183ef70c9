#include "forward/timing.h"

namespace rvvtune {

void model_pass(CostSource& source, const Model& model, Pass& pass) {
  pass.memory_bytes = engine_bytes(pass.phases.front());
  for (const Operator& op : pass.phases.front().operators) {
    pass.pack_ns +=
        static_cast<double>(op.layer.calls_per_token) * source.pack_ns(op.problem, op.config);
  }
  for (Phase& phase : pass.phases) {
    for (Operator& op : phase.operators) {
      source.open({{op.problem}, op.config.block_n}, 0);
      const Measurement measured = source.measure(op.problem, std::array{op.config}, {}).front();
      op.ns = op.benchmark_ns =
          static_cast<double>(op.layer.calls_per_token) * measured.median_ns();
      op.kernel = measured.kernel;
    }
    phase.calls = calls_in_order(model);
    for (Call& call : phase.calls) {
      const Operator& op = phase.operators[call.layer];
      call.start_ns = phase.ns;
      call.ns = op.ns / static_cast<double>(op.layer.calls_per_token);
      phase.ns += call.ns;
    }
  }
}

}  // namespace rvvtune
