// A model from the tensors of its checkpoint.
#include <algorithm>

#include "input/error.h"
#include "models/encodings.h"
#include "models/families.h"
#include "models/tensor_names.h"

namespace rvvtune {
namespace {

// The first of these keys that the decoder's config has, or else 0.
std::int64_t size_in(const Field& config, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (const auto found = decoder_of(config).find(key); found && found->json().is_number()) {
      return found->integer(0, 1 << 24);
    }
  }
  return 0;
}

struct Matrices {
  std::vector<StoredMatrix> linears;
  std::optional<StoredMatrix> embedding;
};

Matrices matrices_of(const Checkpoint& checkpoint, const Field& config) {
  std::map<std::string, std::map<std::string, Tensor>> modules;
  for (const Tensor& tensor : checkpoint.tensors) {
    auto [module, part] = module_and_part(tensor.name);
    if (!modules[module].emplace(std::move(part), tensor).second) {
      throw InputError("{}: the checkpoint has the tensor {:?} twice", tensor.file, tensor.name);
    }
  }
  const TensorNames names;
  const std::optional<Scheme> scheme = read_scheme(config);
  // Blocks after these predict further tokens, and do not run.
  const std::int64_t blocks = size_in(config, {"num_hidden_layers"});
  Matrices found;
  for (auto& [module, tensors] : modules) {
    const ModuleName name = names.parse(module);
    std::optional<StoredMatrix> matrix = matrix_of(std::move(tensors), scheme);
    if (!matrix || name.block >= (blocks != 0 ? blocks : kMostBlocks)) {
      continue;
    }
    Linear& linear = matrix->linear;
    linear.role = name.role;
    linear.block = name.block;
    linear.expert = name.expert.value_or(0);
    const bool convolution = linear.copies > 1 && module.find("conv") != std::string::npos;
    if (name.kind == ModuleName::Kind::embedding && !found.embedding) {
      found.embedding = std::move(matrix);
    } else if (name.kind == ModuleName::Kind::linear && !convolution) {
      found.linears.push_back(*std::move(matrix));
    }
  }
  std::ranges::stable_sort(found.linears, {}, [](const auto& one) { return one.linear.block; });
  return found;
}

// GPT-2's blocks hold [K, N], which shows in the length of a bias, and so do some families' stacks
// of experts, which shows in where the hidden size is.
void turn_transposed(std::vector<StoredMatrix>& matrices, std::int64_t hidden) {
  std::array<bool, 2> transposed{};  // for single matrices, and for stacks
  for (const auto& [linear, type, has_kernel, bytes] : matrices) {
    const auto [near, far] = linear.role.ends_with("down") ? std::pair(linear.n, linear.k)
                                                           : std::pair(linear.k, linear.n);
    if (linear.encoding == Encoding::plain && linear.copies > 1) {
      transposed[1] |= linear.role.starts_with("expert_") && near != hidden && far == hidden;
    } else if (linear.encoding == Encoding::plain && linear.bias && linear.n != linear.k) {
      transposed[0] |= linear.tensors.at("bias").shape == std::vector{linear.k};
    }
  }
  for (StoredMatrix& matrix : matrices) {
    Linear& linear = matrix.linear;
    linear.transposed = linear.encoding == Encoding::plain && linear.block != kNoBlock &&
                        transposed.at(linear.copies > 1 ? 1 : 0);
    if (linear.transposed) {
      std::swap(linear.n, linear.k);
    }
  }
}

void choose_experts(Model& model, std::int64_t chosen) {
  constexpr std::int64_t kUsual = 2;
  for (Linear& linear : model.linears) {
    if (!linear.role.starts_with("expert_")) {
      continue;
    }
    if (chosen == 0) {
      chosen = kUsual;
      model.guessed = true;
      model.notes.push_back(fmt::format(
          "no config.json says how many experts a token takes, so it is taken as {}", kUsual));
    }
    linear.calls = std::clamp<std::int64_t>(chosen - linear.expert, 0, linear.copies);
  }
}

// Keeps what has a kernel, and names the rest.
void add_matrices(Model& model, std::vector<StoredMatrix> matrices) {
  std::map<Storage, double> kept_bytes;
  std::map<std::string, LeftOut> left_out;
  double all_bytes = 0;
  for (StoredMatrix& matrix : matrices) {
    Linear& linear = matrix.linear;
    all_bytes += matrix.bytes;
    model.blocks = std::max(model.blocks, linear.block + 1);
    if (!matrix.has_kernel) {
      LeftOut& type = left_out.try_emplace(matrix.type, LeftOut{matrix.type, {}}).first->second;
      type.parameters += linear.n * linear.k * linear.copies;
      type.bytes += matrix.bytes;
      if (std::ranges::count(type.roles, linear.role) == 0) {
        type.roles.push_back(linear.role);
      }
      linear.calls = linear.copies = 0;  // it still counts for the KV cache
    } else {
      model.other_bytes -= linear.tied ? 0 : matrix.bytes;
      kept_bytes[linear.storage] += linear.role == kHead ? 0 : matrix.bytes;
    }
    model.linears.push_back(std::move(linear));
  }
  for (auto& [name, type] : left_out) {
    type.share = type.bytes / std::max(1.0, all_bytes);
    model.notes.push_back(fmt::format(
        "{} has no kernel here, so {:.1f}% of the linear layers' bytes are left out, in {}", name,
        100 * type.share, fmt::join(type.roles, ", ")));
    model.left_out.push_back(type);
  }
  if (kept_bytes.empty()) {
    throw InputError("{}: it has no linear layer that we have a kernel for{}{}", model.name,
                     model.notes.empty() ? "" : ": ", fmt::join(model.notes, "; "));
  }
  model.storage =
      std::ranges::max_element(kept_bytes, {}, [](const auto& one) { return one.second; })->first;
}

}  // namespace

Model read_model(const Checkpoint& checkpoint, const std::optional<Engine>& engine) {
  Model model;
  model.name = checkpoint.files.front();
  model.files = checkpoint.files;
  model.has_weights = true;
  model.is_gguf = checkpoint.is_gguf;
  for (const Tensor& tensor : checkpoint.tensors) {
    model.other_bytes += static_cast<double>(tensor.bytes);
  }
  const Field config(checkpoint.config, checkpoint.files.back());
  auto [matrices, embedding] = matrices_of(checkpoint, config);
  if (embedding) {
    model.embedding_elements = embedding->linear.n * embedding->linear.k;
    model.embedding_bytes = embedding->bytes;
    model.other_bytes -= embedding->bytes;
    if (std::ranges::none_of(matrices, [](const auto& one) { return one.linear.role == kHead; })) {
      Linear& head = matrices.emplace_back(*embedding).linear;
      head.role = kHead;
      head.tied = true;
    }
  } else {
    model.notes.emplace_back(
        "the checkpoint has no token embedding, so it may not be a whole model");
  }
  if (!checkpoint.is_gguf) {
    turn_transposed(matrices, embedding ? embedding->linear.k : 0);
  }
  add_matrices(model, std::move(matrices));
  choose_experts(model, size_in(config, {"num_experts_per_tok", "num_experts_per_token", "moe_k",
                                         "moe_topk", "top_k_experts"}));
  const std::int64_t heads = size_in(config, {"num_attention_heads"});
  model.head_dim = size_in(config, {"head_dim"});
  if (model.head_dim == 0 && heads != 0) {
    model.head_dim = size_in(config, {"hidden_size"}) / heads;
  }
  arrange_layers(model, engine.value_or(checkpoint.is_gguf ? kLlamaCpp : kEngines.front()));
  return model;
}

}  // namespace rvvtune
