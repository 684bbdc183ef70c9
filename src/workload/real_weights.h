// A layer's weights from its checkpoint, in the dtype that is to run.
#pragma once

#include <functional>

#include "workload/stored_weight.h"

namespace rvvtune {

// Some channels of one tensor.
struct WeightPiece {
  std::string tensor;  // with its file, for messages
  Problem problem;
  WeightOperands weight;
  std::vector<float> originals = {};  // [N,K] in the weight's order of columns, if it was quantised
};

class RealWeights {
 public:
  // `reference`, which may be null, has the floats that the model's weights were quantised from.
  RealWeights(const Model& model, const Model* reference);

  enum class Source : std::uint8_t {
    none,
    own,          // the checkpoint has this dtype
    quantized,    // by us, from floats
    no_quantizer  // there are floats, but we cannot make this dtype of them
  };
  [[nodiscard]] Source source_of(const Layer& layer, const Problem& problem) const;

  // Visits about `share` of the layer's weights, from the middle of its tensors, and at least one
  // piece. The source must be `own` or `quantized`.
  void for_each_piece(const Layer& layer, const Problem& problem, double share,
                      const std::function<void(const WeightPiece&)>& visit) const;

 private:
  struct Place {
    const Linear* linear;
    Channels channels;
  };

  [[nodiscard]] Place in_reference(const Linear& linear, const Channels& channels) const;
  [[nodiscard]] WeightPiece piece_of(const Linear& linear, const Channels& channels,
                                     const Problem& problem, Source source) const;

  const Model& model_;
  const Model* reference_;
  std::int64_t head_dim_;
  std::map<std::tuple<std::string, std::int64_t, std::int64_t>, const Linear*> by_role_;
};

}  // namespace rvvtune
