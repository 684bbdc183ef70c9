// Holds the shapes of safetensors against the model's width, which shows how they really lie.
#include <set>

#include "models/inventory.h"
#include "models/tensor_names.h"

namespace rvvtune {
namespace {

// The head and the blocks are often quantised apart.
std::string manner_of(const StoredMatrix& matrix) {
  std::string manner = matrix.type + (matrix.linear.block == kNoBlock ? " once" : "");
  for (const auto& [part, tensor] : matrix.linear.tensors) {
    manner += part == "bias" ? "" : " " + part;
  }
  return manner;
}

// GPT-2's blocks hold [K, N], which shows in the length of a bias, and so do some families' stacks
// of experts, which shows in where the hidden size is.
void turn_transposed(std::vector<StoredMatrix>& matrices, std::int64_t hidden) {
  std::array<bool, 2> transposed{};  // for single matrices, and for stacks
  std::int64_t gate_up_n = 0;
  std::int64_t down_k = 0;
  for (const auto& [linear, type, has_kernel, bytes] : matrices) {
    const bool down = linear.role.find("down") != std::string::npos;
    const auto [near, far] = down ? std::pair(linear.n, linear.k) : std::pair(linear.k, linear.n);
    gate_up_n = linear.role == "expert_gate_up" ? linear.n : gate_up_n;
    down_k = linear.role == "expert_down" ? linear.k : down_k;
    if (linear.encoding == Encoding::plain && linear.copies > 1) {
      transposed[1] |= linear.role.starts_with("expert_") && near != hidden && far == hidden;
    } else if (linear.encoding == Encoding::plain && linear.bias && linear.n != linear.k) {
      transposed[0] |= linear.tensors.at("bias").shape == std::vector{linear.k};
    }
  }
  // Experts may work in a narrower space, and be as wide as the hidden size by chance.
  transposed[1] &= down_k == 0 || gate_up_n != 2 * down_k;
  for (StoredMatrix& matrix : matrices) {
    Linear& linear = matrix.linear;
    linear.transposed = linear.encoding == Encoding::plain && linear.block != kNoBlock &&
                        transposed.at(linear.copies > 1 ? 1 : 0);
    if (linear.transposed) {
      std::swap(linear.n, linear.k);
    }
  }
}

// A quantiser may pack or turn a matrix, and store it in any type. That shows where a layer that
// reads or writes the hidden state has none of the `widths` that this can have. All that are stored
// like such a layer then lose their sizes. Bare floats are above suspicion unless the config says
// `quantized`.
void distrust_misfits(std::vector<StoredMatrix>& matrices, const std::set<std::int64_t>& widths,
                      bool quantized) {
  const TensorNames names;
  std::set<std::string> misfits;
  for (const StoredMatrix& matrix : matrices) {
    const Linear& linear = matrix.linear;
    const bool bare =
        linear.encoding == Encoding::plain && linear.tensors.size() == (linear.bias ? 2 : 1);
    if (matrix.has_sizes() && !widths.empty() && (quantized || !bare) &&
        ((names.is("read_the_hidden_state", linear.role) && !widths.contains(linear.k)) ||
         (names.is("write_the_hidden_state", linear.role) && !widths.contains(linear.n)))) {
      misfits.insert(manner_of(matrix));
    }
  }
  for (StoredMatrix& matrix : matrices) {
    if (misfits.contains(manner_of(matrix))) {
      matrix.forget_sizes();
    }
  }
}

}  // namespace

void check_shapes(Inventory& found, const Terms& terms, bool quantized) {
  const std::int64_t hidden = terms.count("GIVEN_HIDDEN");
  const std::int64_t embedded = found.embedding ? found.embedding->linear.k : 0;
  turn_transposed(found.matrices, hidden != 0 ? hidden : embedded);
  std::set widths{hidden != 0 ? hidden : embedded};
  if (widths.erase(0) == 0) {
    widths.insert({terms.count("word_embed_proj_dim"), terms.count("LATENT_HIDDEN")});
  }
  distrust_misfits(found.matrices, widths, quantized);
}

}  // namespace rvvtune
