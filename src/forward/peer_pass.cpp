#include "forward/timing.h"

namespace rvvtune {

Pass peer_pass(CostSource& source, const Model& model, const Pass& ours, const Effort& effort) {
  Pass pass{"ggml", ours.format, ours.phases};
  pass.prompt_tokens = ours.prompt_tokens;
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
      op.fallback.clear();
      op.roof.reset();
    }
    phase.add_up(std::ssize(model.blocks));
  }
  return pass;
}

}  // namespace rvvtune
