// How each inference engine turns a model's weights into products.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "rvvgemm.h"

namespace rvvtune {

inline constexpr std::int64_t kPrefillRows = 64;

struct Engine {
  const char* name;
  bool fuses;                          // q, k and v are one product, and so are gate and up
  bool splits_experts;                 // its converter parts the experts' gate from their up
  std::optional<rvvgemm_type> x_type;  // none: the dtype's usual one
  std::int64_t most_rows;              // it cuts a longer prompt into batches of these; 0: never
  std::int64_t window_step =
      1;  // a sliding window's cache also holds such a batch, and is rounded up to this
};

inline constexpr Engine kLlamaCpp{"llama.cpp", false, true, RVVGEMM_TYPE_FP32, 512, 256};
inline constexpr std::array kEngines{Engine{"sglang", true, false, std::nullopt, 0}, kLlamaCpp,
                                     Engine{"torch", false, false, std::nullopt, 0}};

}  // namespace rvvtune
