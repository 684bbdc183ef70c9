#include "workload/real_weights.h"

#include <cmath>

namespace rvvtune {
namespace {

constexpr std::int64_t kLeastChannels = 64;
constexpr std::int64_t kPieceWeights = 1 << 22;

bool has_floats(const Linear& linear) {
  return linear.encoding == Encoding::plain &&
         !rvvgemm::format_of(linear.storage.dtype).quantizes_x;
}

std::vector<float> floats_of(const WeightOperands& weight, std::int64_t count) {
  std::vector<float> values(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<float>(rvvgemm::element_value(weight.data.data(), weight.type, i));
  }
  return values;
}

WeightOperands quantized(const WeightOperands& floats, const WeightPiece& piece) {
  const Problem& problem = piece.problem;
  const rvvgemm_shape shape = problem.shape();
  const rvvgemm::Source source = floats.source();
  WeightOperands weight = random_weight(problem, 0);  // of the right sizes
  if (const auto status = rvvgemm_quantize_weight(&shape, &source, weight.data.data(),
                                                  weight.stride, weight.scales.data());
      status != RVVGEMM_OK) {
    throw InputError("{}: {}", piece.tensor, rvvgemm_status_string(status));
  }
  return weight;
}

// The squared difference over the squared originals, in about `columns` of each channel.
double distance(const WeightPiece& piece, const std::vector<float>& originals) {
  constexpr std::size_t kColumns = 32;
  const auto k = static_cast<std::size_t>(piece.problem.k);
  const rvvgemm::Source source = piece.weight.source();
  double change = 0;
  double size = 0;
  for (std::size_t n = 0; n * k < originals.size(); ++n) {
    for (std::size_t i = 0; i < k; i += std::max<std::size_t>(1, k / kColumns)) {
      const double original = originals[n * k + i];
      change += std::pow(
          piece.problem.format().decode(piece.problem.shape(), source, n, i) - original, 2);
      size += original * original;
    }
  }
  return change == 0 ? 0 : change / size;
}

// For some families, llama.cpp's converter interleaves the two halves of each head of q and k.
std::vector<float> with_heads_reordered(const std::vector<float>& rows, std::size_t k,
                                        std::size_t head_dim, bool interleave) {
  std::vector<float> reordered(rows.size());
  for (std::size_t row = 0; row * k < rows.size(); ++row) {
    const std::size_t place = row % head_dim;
    const std::size_t in_halves = row - place + place / 2 + place % 2 * head_dim / 2;
    std::copy_n(&rows[(interleave ? in_halves : row) * k], k,
                &reordered[(interleave ? row : in_halves) * k]);
  }
  return reordered;
}

}  // namespace

RealWeights::RealWeights(const Model& model, const Model* reference)
    : model_(model),
      reference_(reference),
      head_dim_(reference != nullptr && reference->is_gguf ? reference->head_dim : model.head_dim) {
  for (const Linear& linear :
       reference != nullptr ? std::span(reference->linears) : std::span<const Linear>()) {
    by_role_[{linear.role, linear.block, linear.expert}] = &linear;
  }
}

RealWeights::Source RealWeights::source_of(const Layer& layer, const Problem& problem) const {
  const Linear& linear = model_.linears[layer.linears.front()];
  if (linear.encoding != Encoding::unreadable &&
      linear.storage == Storage{problem.dtype, problem.group_size, problem.act_order}) {
    return Source::own;
  }
  if (reference_ == nullptr && !has_floats(linear)) {
    return Source::none;
  }
  return problem.format().quantize_row != nullptr ? Source::quantized : Source::no_quantizer;
}

// One file may stack the experts that the other keeps apart.
RealWeights::Place RealWeights::in_reference(const Linear& linear, const Channels& channels) const {
  const std::int64_t expert = linear.expert + channels.copy;
  for (const std::int64_t first : {expert, std::int64_t{0}}) {
    const auto found = by_role_.find({linear.role, linear.block, first});
    if (found != by_role_.end() && has_floats(*found->second) && found->second->n == linear.n &&
        found->second->k == linear.k && expert - first < found->second->copies) {
      return {found->second, {expert - first, channels.first, channels.count}};
    }
  }
  throw InputError(
      "{} has no float weights of {} x {} for {} of block {}; --reference must be the same model "
      "in FP32, BF16 or FP16",
      reference_->files.front(), linear.n, linear.k, linear.role, linear.block);
}

WeightPiece RealWeights::piece_of(const Linear& linear, const Channels& channels,
                                  const Problem& problem, Source source) const {
  const Tensor& tensor = linear.tensors.rbegin()->second;
  WeightPiece piece{fmt::format("{}: the tensor {:?}", tensor.file, tensor.name),
                    problem.one_product().with_n(channels.count),
                    {}};
  if (source == Source::own && !has_floats(linear)) {
    piece.weight = read_weight(linear, channels);
    if (reference_ == nullptr) {
      return piece;
    }
  }
  const bool own_floats = has_floats(linear) && (reference_ == nullptr || source == Source::own);
  const Place place = own_floats ? Place{&linear, channels} : in_reference(linear, channels);
  const WeightOperands floats = read_weight(*place.linear, place.channels);
  if (piece.weight.data.empty()) {
    piece.weight =
        quantized(floats, piece);  // which leaves a float dtype's own weights as they are
    piece.originals = floats_of(floats, source == Source::own ? 0 : channels.count * linear.k);
    return piece;
  }

  const auto k = static_cast<std::size_t>(linear.k);
  const std::vector<float> values = floats_of(floats, channels.count * linear.k);
  piece.originals = values;
  for (std::size_t i = 0; i < values.size() && !piece.weight.permutation.empty(); ++i) {
    piece.originals[i] =
        values[i - i % k + static_cast<std::size_t>(piece.weight.permutation[i % k])];
  }
  if (model_.is_gguf != reference_->is_gguf && (linear.role == "q" || linear.role == "k") &&
      head_dim_ != 0 && head_dim_ % 2 == 0 && channels.count % head_dim_ == 0) {
    std::vector<float> reordered = with_heads_reordered(
        piece.originals, k, static_cast<std::size_t>(head_dim_), model_.is_gguf);
    if (distance(piece, reordered) < distance(piece, piece.originals)) {
      piece.originals = std::move(reordered);
    }
  }
  // No format that we have loses half of a weight.
  if (!(distance(piece, piece.originals) < 0.25)) {
    throw InputError(
        "{} is not like its counterpart in {}; give the floats that it was quantised from, at best "
        "as a file of the same kind",
        piece.tensor, reference_->files.front());
  }
  return piece;
}

void RealWeights::for_each_piece(const Layer& layer, const Problem& problem, double share,
                                 const std::function<void(const WeightPiece&)>& visit) const {
  const Source source = source_of(layer, problem);
  const std::int64_t unit = head_dim_ != 0 ? head_dim_ : kLeastChannels;
  double owed = 0;  // channels
  bool first = true;
  for (const std::size_t index : layer.linears) {
    const Linear& linear = model_.linears[index];
    for (std::int64_t copy = 0; copy < linear.copies; ++copy) {
      owed += share * static_cast<double>(linear.n);
      if (!std::exchange(first, false) && owed < static_cast<double>(std::min(unit, linear.n))) {
        continue;
      }
      const std::int64_t count = std::min(
          linear.n,
          std::max<std::int64_t>(1, std::llround(owed / static_cast<double>(unit) + 0.49)) * unit);
      owed -= static_cast<double>(count);
      const std::int64_t begin = (linear.n - count) / 2 / unit * unit;
      const std::int64_t step = std::max<std::int64_t>(1, kPieceWeights / linear.k / unit) * unit;
      for (std::int64_t done = 0; done < count; done += step) {
        visit(
            piece_of(linear, {copy, begin + done, std::min(step, count - done)}, problem, source));
      }
    }
  }
}

}  // namespace rvvtune
