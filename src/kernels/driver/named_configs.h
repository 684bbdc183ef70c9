// The configs that have names. All take a checked shape and layout.
#pragma once

#include <string_view>

#include "backend/kernel.h"

namespace rvvgemm {

Layout default_layout(const Target& target, const Shape& shape);
Schedule default_schedule(const Target& target, const Shape& shape, const Layout& layout,
                          std::int64_t m, rvvgemm_type x_type);

// The two that `default` chooses between. They have its layout.
Schedule rvv_schedule(const Target& target, const Shape& shape, const Layout& layout,
                      std::int64_t m, rvvgemm_type x_type);
Schedule matrix_schedule(const Target& target, const Shape& shape, const Layout& layout,
                         std::int64_t m, rvvgemm_type x_type);

// What they make of a kernel, once they have chosen it.
Schedule schedule_for(const Target& target, const Shape& shape, const Layout& layout,
                      std::int64_t m, const Kernel& kernel);

// For a list of products, each of which would get `threads` alone.
int threads_for_list(const Target& target, int threads, std::int64_t products);

Layout sglang_layout(const Target& target, const Shape& shape);
Schedule sglang_schedule(const Target& target, const Shape& shape, const Layout& layout,
                         std::int64_t m, rvvgemm_type x_type);

// SGLang's K tile in a build with RVV_L1_CACHE_KB = l1_kib, and that variable's default.
inline constexpr int kSglangL1Kib = 32;
int sglang_kb(const Target& target, const Shape& shape, int l1_kib);

struct NamedConfig {
  std::string_view name;
  decltype(&default_layout) layout;
  decltype(&default_schedule) schedule;
};

inline constexpr std::array kNamedConfigs{
    NamedConfig{"default", default_layout, default_schedule},
    NamedConfig{"sglang", sglang_layout, sglang_schedule},
    NamedConfig{"rvv", default_layout, rvv_schedule},
    NamedConfig{"matrix", default_layout, matrix_schedule},
};

// Null for an unknown name.
constexpr const NamedConfig* find_named_config(std::string_view name) {
  for (const NamedConfig& config : kNamedConfigs) {
    if (config.name == name) {
      return &config;
    }
  }
  return nullptr;
}

}  // namespace rvvgemm
