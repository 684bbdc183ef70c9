// The memory that an engine needs to run a pass.
#include "forward/pass.h"

namespace rvvtune {
namespace {

// An engine keeps the embedding unpacked, so it looks rows up in floats or in GGUF's blocks.
double embedding_bytes(const Model& model, const Pass& pass) {
  if (model.embedding_bytes != 0 && pass.format.of_checkpoint) {
    return model.embedding_bytes;
  }
  const rvvgemm::WeightFormat& head = pass.phases.front().operators.back().problem.format();
  return static_cast<double>(model.embedding_elements) *
         (head.has_scales ? 2 : head.bytes_a_weight());
}

}  // namespace

Footprint footprint_of(const Target& target, const Model& model, const Pass& pass,
                       std::int64_t context, std::int64_t sequences) {
  Footprint footprint;
  for (const Phase& phase : pass.phases) {
    for (const Operator& op : phase.operators) {
      footprint.workspace_bytes =
          std::max(footprint.workspace_bytes,
                   static_cast<double>(plan_of(target, op.problem, op.config).workspace_bytes));
    }
  }
  for (const Operator& op : pass.phases.front().operators) {
    footprint.packed_bytes += static_cast<double>(op.layer.copies) * packed_bytes(op);
  }
  footprint.other_bytes = embedding_bytes(model, pass);
  for (const auto& [kind, bytes] : model.other_bytes) {
    footprint.other_bytes += bytes;
  }
  // llama.cpp's cache is FP16, and the others' is of the activations' type.
  const bool wide = !model.engine.x_type && pass.format.x_type == RVVGEMM_TYPE_FP32;
  footprint.cached_tokens = context * sequences;
  footprint.kv_cache_bytes =
      model.kv_elements(context) * static_cast<double>(sequences) * (wide ? 4 : 2);
  return footprint;
}

}  // namespace rvvtune
