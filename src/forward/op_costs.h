// What llama.cpp's operations other than products cost on one X60 core, with all data in L1.
// benchmarks/engine-rest prints these figures beside those of traces of its code.
#pragma once

#include <algorithm>
#include <cmath>

namespace rvvtune {

// For one element of the result. The bytes are those that it reads and writes.
struct ElementCost {
  double cycles;
  double bytes;
};

inline constexpr ElementCost kNormCost{9.9, 8};  // with the product by its weights
inline constexpr ElementCost kAddCost{2.0, 12};
inline constexpr ElementCost kActivationCost{10.2, 12};
inline constexpr ElementCost kCacheWriteCost{0.9, 6};
inline constexpr ElementCost kRopeCost{12.4, 8};
inline constexpr ElementCost kAngleCost{62, 0};  // RoPE's sines and cosines, which all heads share

// Flash attention of one head on an FP16 cache. The queries are the last of `keys` tokens, and each
// looks back on `window` of those.
inline double attention_cycles(double head_size, double queries, double keys, double window) {
  constexpr double kTile = 64;  // so many queries go through square tiles, and fewer one by one
  constexpr double kCacheStep = 256;
  const bool tiled = queries >= kTile;
  const double reach = std::min(window, keys);
  const double early = std::max(0.0, reach - (keys - queries));  // queries with fewer before them
  const double attended = queries * (reach + (tiled ? kTile : 1) / 2) - early * early / 2;
  // The mask is read for the whole cache, padding included.
  const double masked =
      queries * std::ceil(std::min(keys, reach + queries) / kCacheStep) * kCacheStep;
  return tiled ? 23 * masked + (31 + 0.53 * head_size) * attended
               : 37 * masked + (160 + 1.3 * head_size) * attended;
}

}  // namespace rvvtune
