#include "forward/pass.h"

#include "layout.h"

namespace rvvtune {

std::vector<Call> calls_in_order(const Model& model) {
  std::vector<Call> calls;
  for (std::int64_t block = 0; block < model.blocks; ++block) {
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
      const std::int64_t total = model.layers[layer].calls_per_token;
      const std::int64_t here = (block + 1) * total / model.blocks - block * total / model.blocks;
      calls.insert(calls.end(), static_cast<std::size_t>(here), {layer, block});
    }
  }
  return calls;
}

double packed_bytes(const Operator& op) {
  return static_cast<double>(
      rvvgemm::geometry_of(op.problem.shape(), op.config.layout()).total_bytes);
}

double engine_bytes(const Phase& phase) {
  double bytes = 0;
  for (const Operator& op : phase.operators) {
    bytes += static_cast<double>(op.layer.calls_per_token) * packed_bytes(op) +
             (op.layer.tied ? op.problem.weight_bytes() : 0);
  }
  return bytes;
}

}  // namespace rvvtune
