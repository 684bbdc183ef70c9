// Passes that do not run: a source times each operator by itself.
#include "forward/timing.h"

namespace rvvtune {
namespace {

// The layers' errors have the same causes, so their ends add up. None unless each layer has one.
TimeRange range_of(const Phase& phase) {
  TimeRange range{0, 0};
  for (const Operator& op : phase.operators) {
    if (op.range_ns.empty()) {
      return {};
    }
    range = {range[0] + op.range_ns[0], range[1] + op.range_ns[1]};
  }
  return range;
}

// With a peer in the effort, its kernels do the work.
void model_phases(CostSource& source, const Model& model, const Effort& effort, Pass& pass) {
  for (Phase& phase : pass.phases) {
    for (Operator& op : phase.operators) {
      source.open({{op.problem}, op.config.block_n}, 0);
      const Contender one{op.problem, effort.peer.value_or(op.config), effort.peer.has_value()};
      const Measurement measured = source.measure_each({&one, 1}, effort).front();
      op.ns = op.benchmark_ns = static_cast<double>(op.calls) * measured.median_ns();
      op.kernel = measured.kernel;
      op.config = measured.config;
      op.range_ns = measured.modelled ? measured.modelled->range_ns : TimeRange();
      for (std::int64_t& end : op.range_ns) {
        end *= op.calls;
      }
    }
    phase.range_ns = range_of(phase);
    phase.add_up(std::ssize(model.blocks));
  }
}

}  // namespace

void model_pass(CostSource& source, const Model& model, const Effort& effort, Pass& pass) {
  pass.memory_bytes = engine_bytes(pass.phases.front());
  for (const Operator& op : pass.phases.front().operators) {
    pass.pack_ns += static_cast<double>(op.layer.copies) * source.pack_ns(op.problem, op.config);
  }
  model_phases(source, model, effort, pass);
}

Pass peer_pass(CostSource& source, const Model& model, const Pass& ours, const Effort& effort) {
  Pass pass{"ggml", ours.format, ours.phases};
  pass.prompt_tokens = ours.prompt_tokens;
  for (Phase& phase : pass.phases) {
    for (Operator& op : phase.operators) {
      op.fallback.clear();
      op.roof.reset();
    }
  }
  if (source.exact()) {
    model_phases(source, model, effort, pass);
    return pass;
  }
  pass.note = fmt::format(
      "ggml's times are those of {}, scaled by the ratio of the two when each operator took turns "
      "with it",
      ours.config);
  for (Phase& phase : pass.phases) {
    for (Operator& op : phase.operators) {
      source.open({{op.problem}, op.config.block_n}, 0);
      const std::vector<Measurement> both =
          source.measure(op.problem, std::array{op.config}, effort);
      const Measurement& theirs = both.back();
      op.ns *= median(paired_ratios(theirs.samples_ns, both.front().samples_ns));
      op.benchmark_ns = static_cast<double>(op.calls) * theirs.median_ns();
      op.kernel = theirs.kernel;
      op.config = theirs.config;
    }
    phase.add_up(std::ssize(model.blocks));
  }
  return pass;
}

}  // namespace rvvtune
