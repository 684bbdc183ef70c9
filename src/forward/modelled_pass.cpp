#include "forward/timing.h"

namespace rvvtune {

void model_pass(CostSource& source, const Model& model, Pass& pass) {
  pass.memory_bytes = engine_bytes(pass.phases.front());
  for (const Operator& op : pass.phases.front().by_layer()) {
    pass.pack_ns += static_cast<double>(op.layer.copies) * source.pack_ns(op.problem, op.config);
  }
  for (Phase& phase : pass.phases) {
    for (Operator& op : phase.operators) {
      source.open({{op.problem}, op.config.block_n}, 0);
      const Measurement measured = source.measure(op.problem, std::array{op.config}, {}).front();
      op.ns = op.benchmark_ns = static_cast<double>(op.calls) * measured.median_ns();
      op.kernel = measured.kernel;
      // The layers' errors have the same causes, so their ends add up.
      op.range_ns = measured.modelled ? measured.modelled->range_ns : TimeRange();
      phase.range_ns.resize(op.range_ns.size());
      for (std::size_t end = 0; end < op.range_ns.size(); ++end) {
        phase.range_ns[end] += op.range_ns[end] *= op.calls;
      }
    }
    phase.calls = calls_in_order(phase, std::ssize(model.blocks));
    for (Call& call : phase.calls) {
      const Operator& op = phase.operators[call.op];
      call.start_ns = phase.ns;
      call.ns = op.ns / static_cast<double>(op.calls);
      phase.ns += call.ns;
    }
  }
}

}  // namespace rvvtune
