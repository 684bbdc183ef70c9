// A model from the tensors of its checkpoint.
#include <algorithm>
#include <set>

#include "checkpoint/checkpoint.h"
#include "input/error.h"
#include "models/inventory.h"

namespace rvvtune {
namespace {

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 12;
  return fmt::format(
      "{}{}", joined(std::span(names).first(std::min(kShown, names.size())), ", "),
      names.size() > kShown ? fmt::format(" and {} more", names.size() - kShown) : "");
}

// Keeps what has a kernel, and names the rest.
void add_matrices(Model& model, std::vector<StoredMatrix> matrices) {
  std::map<Storage, double> kept_bytes;
  std::map<std::string, LeftOut> left_out;
  std::set<std::pair<std::string, std::string>> named;
  double all_bytes = 0;
  for (StoredMatrix& matrix : matrices) {
    Linear& linear = matrix.linear;
    all_bytes += matrix.bytes;
    linear.left_out = !matrix.has_kernel;
    if (linear.left_out) {
      LeftOut& type = left_out.try_emplace(matrix.type, LeftOut{matrix.type}).first->second;
      if (matrix.has_sizes()) {
        type.parameters = type.parameters.value_or(0) + linear.n * linear.k * linear.copies;
      }
      type.bytes += matrix.bytes;
      model.other_bytes["left_out"] += linear.tied ? 0 : matrix.bytes;
      if (named.emplace(matrix.type, linear.role).second) {
        type.roles.push_back(linear.role);
      }
    } else {
      kept_bytes[linear.storage] += linear.role == kHead ? 0 : matrix.bytes;
    }
    model.linears.push_back(std::move(linear));
  }
  for (auto& [name, type] : left_out) {
    type.share = type.bytes / std::max(1.0, all_bytes);
    model.notes.push_back(
        fmt::format("{}, so {:.1f}% of the linear layers' bytes are left out, in {}",
                    type.parameters ? name + " has no kernel here" : "the checkpoint has " + name,
                    100 * type.share, listed(type.roles)));
    model.left_out.push_back(type);
  }
  if (kept_bytes.empty()) {
    throw InputError("{}: it has no linear layer that we have a kernel for{}{}", model.name,
                     model.notes.empty() ? "" : ": ", joined(model.notes, "; "));
  }
  model.storage =
      std::ranges::max_element(kept_bytes, {}, [](const auto& one) { return one.second; })->first;
}

void route_experts(Model& model, Terms& terms) {
  constexpr std::int64_t kUsual = 2;
  std::map<std::pair<std::int64_t, std::string>, std::int64_t> experts;
  for (const Linear& linear : model.linears) {
    if (linear.role.starts_with("expert_")) {
      experts[{linear.block, linear.role}] += linear.copies;
    }
  }
  for (Linear& linear : model.linears) {
    if (!linear.role.starts_with("expert_") && linear.role != "router") {
      continue;
    }
    if (linear.block != terms.block()) {
      terms.enter(linear.block);
    }
    const std::int64_t chosen = terms.count("is_list(CHOSEN) ? CHOSEN[BLOCK] : CHOSEN");
    if (linear.role != "router") {
      linear.route(experts[{linear.block, linear.role}], chosen != 0 ? chosen : kUsual);
      if (chosen == 0 && !std::exchange(model.guessed, true)) {
        model.notes.push_back(fmt::format(
            "no config.json says how many experts a token takes, so it is taken as {}", kUsual));
      }
    } else if (chosen != 0 && experts.empty() && model.left_out.empty()) {
      throw InputError(
          "{}: a router takes {} experts for a token, but no tensor's name is known as an "
          "expert's; give its config.json, or --m, --n and --k instead",
          model.name, chosen);
    }
  }
}

// What the config's rules alone make of it; none if there are no rules for it.
std::optional<Model> described_by(const Field& config, const Engine& engine) {
  try {
    return read_model(config, engine);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

double weights_a_token(const Model& model) {
  double weights = 0;
  for (const Linear& linear : model.linears) {
    weights += static_cast<double>(linear.n * linear.k * linear.copies) *
               static_cast<double>(model.runs_of(linear)) * linear.routing.share();
  }
  return weights;
}

// A file may be one of several parts, or hold once what several blocks share.
std::vector<std::string> lacking_from(const Model& model, const std::optional<Model>& described,
                                      bool needs_head) {
  std::vector<std::string> lacking;
  if (needs_head && std::ranges::count(model.linears, kHead, &Linear::role) == 0) {
    lacking.emplace_back(kHead);
  }
  const std::int64_t first = std::ranges::max(model.linears, {}, &Linear::block).block + 1;
  if (first < std::ssize(model.blocks)) {
    lacking.push_back(fmt::format("the blocks from {} on", first));
  }
  const bool comparable = lacking.empty() && needs_head && described &&
                          described->guessed == !described->left_out.empty() &&
                          std::ranges::count(model.linears, 0, &Linear::n) == 0;
  constexpr double kRounding = 1e-9;
  if (const double share =
          comparable ? 1 - weights_a_token(model) / weights_a_token(*described) : 0;
      share > kRounding) {
    lacking.push_back(fmt::format(
        "{:.3g}% of the weights that its config.json has a token go through", 100 * share));
  }
  return lacking;
}

// The config says more than tensors that lack their sizes, or whose names are not known.
void add_kv_caches(Model& model, const std::optional<Model>& described, bool lacks_tensors) {
  model.kv_caches = kv_caches_of(model);
  const bool unread = std::ranges::any_of(model.linears, [](const Linear& linear) {
    return linear.n == 0 && (fused_role(linear.role) == "qkv" || linear.role == "kv_a");
  });
  if (described && (unread || lacks_tensors || model.kv_caches.empty())) {
    model.kv_caches = described->kv_caches;
  } else if (unread) {
    throw InputError(
        "{}: the sizes of its attention cannot be read, and no config.json gives them: {}",
        model.name, joined(model.notes, "; "));
  }
}

}  // namespace

Model read_model(const Checkpoint& checkpoint, const std::optional<Engine>& given_engine) {
  const Engine engine = given_engine.value_or(checkpoint.is_gguf ? kLlamaCpp : kEngines.front());
  const Field config(checkpoint.config,
                     checkpoint.is_gguf ? checkpoint.files.front() : checkpoint.files.back());
  const std::optional<Scheme> scheme = read_scheme(config);
  Terms terms(config, family_of(checkpoint, config), engine);
  terms.require_decoder();
  Inventory found = inventory_of(checkpoint, scheme, terms);

  Model model;
  model.name = checkpoint.files.front();
  model.files = checkpoint.files;
  model.has_weights = true;
  model.is_gguf = checkpoint.is_gguf;
  model.head_dim = terms.count("GIVEN_HEAD_DIM");
  model.blocks = std::move(found.blocks);
  model.other_bytes = std::move(found.other_bytes);
  const bool needs_head = !terms.holds("HEADLESS");
  if (found.embedding) {
    model.embedding_elements = found.embedding->linear.n * found.embedding->linear.k;
    model.embedding_bytes = found.embedding->bytes;
    if (needs_head && terms.holds("MAY_TIE") &&
        std::ranges::none_of(found.matrices,
                             [](const auto& one) { return one.linear.role == kHead; })) {
      Linear& head = found.matrices.emplace_back(*found.embedding).linear;
      head.role = kHead;
      head.tied = true;
    }
  } else {
    model.notes.emplace_back(
        "the checkpoint has no token embedding, so it may not be a whole model");
  }
  if (!checkpoint.is_gguf) {
    check_shapes(found, terms, scheme.has_value());
  }
  add_matrices(model, std::move(found.matrices));
  route_experts(model, terms);

  const std::optional<Model> described =
      checkpoint.is_gguf ? std::nullopt : described_by(config, engine);
  const std::vector<std::string> lacking = lacking_from(model, described, needs_head);
  if (!lacking.empty()) {
    model.left_out.push_back({"without tensors", lacking});
    model.notes.push_back("these have no tensors of their own, and are left out: " +
                          listed(lacking));
  }
  add_kv_caches(model, described, !lacking.empty());
  arrange_layers(model, engine);
  return model;
}

}  // namespace rvvtune
