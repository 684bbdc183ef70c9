// What a model's attention keeps of each token.
#include <algorithm>
#include <cmath>

#include "models/model.h"

namespace rvvtune {
namespace {

// The outputs of a block's layers by their role, but the input of o.
using Widths = std::map<std::string, std::int64_t>;

std::int64_t cached_elements(Widths& widths) {
  // A fused qkv holds keys and values beside the queries, which are as wide as o's input.
  const std::int64_t fused =
      widths["o"] == 0 ? 0 : std::max<std::int64_t>(0, widths["qkv"] - widths["o"]);
  // Where one layer gives both the keys and the values, they are still normed and cached apart.
  const std::int64_t values = widths["v"] != 0 ? widths["v"] : widths["k"];
  return fused + widths["k"] + values + widths["kv"] + widths["kv_a"];
}

std::vector<Widths> widths_by_block(const Model& model) {
  std::vector<Widths> widths(model.blocks.size());
  for (const Linear& linear : model.linears) {
    if (linear.block != kNoBlock) {
      widths.at(static_cast<std::size_t>(linear.block))[linear.role] +=
          (linear.role == "o" ? linear.k : linear.n) * linear.copies;
    }
  }
  return widths;
}

}  // namespace

std::vector<Attention> attention_of(const Model& model) {
  constexpr double kUsualHeadSize = 128;
  std::vector<Widths> widths = widths_by_block(model);
  std::vector<Attention> all;
  double cached = 0;  // a block that has none of its own reads an earlier one's
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const Block& block = model.blocks[i];
    if (const auto width = static_cast<double>(widths[i]["o"]); width != 0 && block.caches) {
      cached = block.own_kv ? static_cast<double>(cached_elements(widths[i])) : cached;
      all.push_back({.runs = static_cast<double>(block.runs),
                     .window = static_cast<double>(block.window),
                     .heads = block.heads != 0 ? static_cast<double>(block.heads)
                                               : std::ceil(width / kUsualHeadSize),
                     .width = width,
                     .cached = cached,
                     .written = block.own_kv ? cached : 0});
    }
  }
  return all;
}

Caches kv_caches_of(const Model& model) {
  std::vector<Widths> widths = widths_by_block(model);
  Caches caches;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const Block& block = model.blocks[i];
    if (const std::int64_t elements = cached_elements(widths[i]);
        elements != 0 && block.own_kv && block.caches) {
      caches[block.window] += block.runs * elements;
    }
  }
  return caches;
}

double Model::kv_elements(std::int64_t tokens) const {
  double elements = 0;
  for (const auto& [window, of_a_token] : kv_caches) {
    const std::int64_t steps =
        (window + engine.most_rows + engine.window_step - 1) / engine.window_step;
    const std::int64_t kept = window == 0 ? tokens : std::min(tokens, steps * engine.window_step);
    elements += static_cast<double>(of_a_token) * static_cast<double>(kept);
  }
  return elements;
}

}  // namespace rvvtune
