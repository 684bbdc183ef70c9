// Joins a model's matrices into the products that an engine runs.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "formats/format.h"
#include "input/error.h"
#include "models/model.h"

namespace rvvtune {
namespace {

// Other roles come after these, and the head last.
constexpr std::array<std::string_view, 22> kOrder{"q_a",
                                                  "q_b",
                                                  "qkv",
                                                  "q",
                                                  "k",
                                                  "v",
                                                  "kv_a",
                                                  "kv_b",
                                                  "o",
                                                  "gate_up",
                                                  "gate",
                                                  "up",
                                                  "down",
                                                  "router",
                                                  "expert_gate_up",
                                                  "expert_gate",
                                                  "expert_up",
                                                  "expert_down",
                                                  "shared_gate_up",
                                                  "shared_gate",
                                                  "shared_up",
                                                  "shared_down"};

std::ptrdiff_t rank_of(const Layer& layer) {
  return std::ranges::find(kOrder, layer.role) - kOrder.begin() + (layer.role == kHead ? 1 : 0);
}

// Each has the calls of all its copies, as if no router chose between them.
// A product that lacks a part, or whose parts differ in their kernel, is not fused.
std::vector<Layer> products_of(const Model& model, const Engine& engine) {
  std::map<std::tuple<std::int64_t, std::int64_t, std::string, std::int64_t, Storage>,
           std::vector<std::size_t>>
      together;
  const auto parts_with = [&](const Linear& linear) -> std::vector<std::size_t>& {
    return together[{linear.block, linear.expert, fused_role(linear.role), linear.k,
                     linear.storage}];
  };
  for (std::size_t i = 0; i < model.linears.size(); ++i) {
    if (!model.linears[i].left_out) {
      parts_with(model.linears[i]).push_back(i);
    }
  }
  std::vector<Layer> products;
  for (std::size_t i = 0; i < model.linears.size(); ++i) {
    const Linear& linear = model.linears[i];
    if (linear.left_out) {
      continue;
    }
    const std::vector<std::size_t>& parts = parts_with(linear);
    const std::string fused = fused_role(linear.role);
    const bool is_usual = linear.storage == model.storage.value_or(Storage());
    Layer layer{.name = linear.role,
                .n = linear.n,
                .k = linear.k,
                .bias = linear.bias,
                .calls_per_token = linear.copies * model.runs_of(linear),
                .tied = linear.tied,
                .own_storage = is_usual ? std::nullopt : std::optional(linear.storage),
                .copies = linear.copies,
                .linears = {i},
                .routing = linear.routing};
    if (engine.fuses && fused != linear.role && parts.size() == (fused == "qkv" ? 3 : 2)) {
      if (i != parts.front()) {
        continue;
      }
      layer.role = fused;
      layer.linears = parts;
      for (const std::size_t part : std::span(parts).subspan(1)) {
        layer.n += model.linears[part].n;
        layer.bias |= model.linears[part].bias;
      }
    } else if (engine.splits_experts && linear.role == "expert_gate_up" && !model.is_gguf) {
      layer.n = (layer.n + 1) / 2;
      layer.role = "expert_gate";
      products.push_back(layer);
      layer.role = "expert_up";
    }
    products.push_back(layer);
  }
  return products;
}

}  // namespace

std::string fused_role(const std::string& role) {
  if (role == "q" || role == "k" || role == "v") {
    return "qkv";
  }
  for (const std::string prefix : {"", "expert_", "shared_"}) {
    if (role == prefix + "gate" || role == prefix + "up") {
      return prefix + "gate_up";
    }
  }
  return role;
}

void Linear::route(std::int64_t experts, std::int64_t chosen) {
  if (experts > kMostExperts) {
    throw InputError("{} has {} experts, which no model has", role, experts);
  }
  routing = {static_cast<std::int32_t>(experts),
             static_cast<std::int32_t>(std::min(chosen, experts)), role == "expert_down"};
}

std::int64_t Model::linear_parameters() const {
  return std::accumulate(
      layers.begin(), layers.end(), std::int64_t{0},
      [](std::int64_t sum, const Layer& layer) { return sum + layer.n * layer.k * layer.copies; });
}

void arrange_layers(Model& model, const Engine& engine) {
  constexpr double kMostWeights = 0x1p50;
  double weights = 0;
  model.engine = engine;
  using Kind =
      std::tuple<std::string, std::int64_t, std::int64_t, bool, std::optional<Storage>, Routing>;
  std::map<Kind, std::size_t> places;
  for (Layer& product : products_of(model, engine)) {
    weights += static_cast<double>(product.n) * static_cast<double>(product.k) *
               static_cast<double>(product.calls_per_token);
    if (std::max(product.n, product.k) > rvvgemm::kMaxSize || weights > kMostWeights) {
      throw InputError("{}: its sizes make {} {} x {}, which no model has", model.name,
                       product.role, product.n, product.k);
    }
    const auto [place, is_new] =
        places.emplace(Kind(product.role, product.n, product.k, product.bias, product.own_storage,
                            product.routing),
                       model.layers.size());
    if (is_new) {
      model.layers.push_back(std::move(product));
    } else {
      Layer& layer = model.layers[place->second];
      layer.calls_per_token += product.calls_per_token;
      layer.copies += product.copies;
      layer.linears.insert(layer.linears.end(), product.linears.begin(), product.linears.end());
    }
  }
  if (model.layers.empty()) {
    throw InputError("{}: it has no linear layer", model.name);
  }
  std::ranges::stable_sort(model.layers, {}, rank_of);
  std::map<std::string, int> seen;
  for (Layer& layer : model.layers) {
    layer.calls_per_token = std::max<std::int64_t>(
        1, std::llround(static_cast<double>(layer.calls_per_token) * layer.routing.share()));
    const int count = ++seen[layer.role];
    layer.name = count == 1 ? layer.role : fmt::format("{}_{}", layer.role, count);
  }
}

}  // namespace rvvtune
