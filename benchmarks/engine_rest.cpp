// For engine-rest: runs llama.cpp's operations other than products on one thread, and prints the
// name and the estimated cycles of each.
#include <ggml-cpu.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "forward/op_costs.h"

// The trace finds it by name.
extern "C" [[gnu::noinline]] void traced(ggml_cgraph* graph, ggml_cplan* plan) {
  ggml_graph_compute(graph, plan);
  asm volatile("");  // and that is no tail call
}

namespace rvvtune {
namespace {

// The paths through expf and the softmax depend on the values, so these are spread over [-1, 1).
ggml_tensor* seeded(ggml_context* context, ggml_type type, int width, int rows, int planes = 1) {
  ggml_tensor* const tensor = ggml_new_tensor_3d(context, type, width, rows, planes);
  static std::uint32_t state = 1;
  std::vector<float> values(static_cast<std::size_t>(ggml_nelements(tensor)));
  for (float& value : values) {
    state = state * 1664525 + 1013904223;
    value = static_cast<float>(state) * 0x1p-31F - 1;
  }
  ggml_get_type_traits_cpu(type)->from_float(values.data(), tensor->data, std::ssize(values));
  return tensor;
}

void run(ggml_context* context, const std::string& name, ggml_tensor* result, double estimate) {
  ggml_cgraph* const graph = ggml_new_graph_custom(context, 8, false);
  ggml_build_forward_expand(graph, result);
  ggml_cplan plan = ggml_graph_plan(graph, 1, nullptr);
  plan.work_data = static_cast<std::uint8_t*>(ggml_new_buffer(context, plan.work_size));
  traced(graph, &plan);
  std::printf("%s|%.0f\n", name.c_str(), estimate);
}

// Of one head, on the last `queries` of `keys` tokens. llama.cpp pads its cache to 256 tokens.
void attend(ggml_context* context, int head_size, int queries, int keys) {
  const int cached = GGML_PAD(keys, 256);
  ggml_tensor* const mask = ggml_new_tensor_2d(context, GGML_TYPE_F16, cached, queries);
  for (int query = 0; query < queries; ++query) {
    ggml_fp16_t* const row = static_cast<ggml_fp16_t*>(mask->data) + std::ptrdiff_t{query} * cached;
    std::fill_n(row, cached, ggml_fp32_to_fp16(-INFINITY));
    std::fill_n(row, keys - queries + query + 1, ggml_fp32_to_fp16(0));
  }
  ggml_tensor* const cache = seeded(context, GGML_TYPE_F16, head_size, cached);
  run(context,
      "attention, head of " + std::to_string(head_size) + ", " + std::to_string(queries) + " of " +
          std::to_string(keys) + " tokens",
      ggml_flash_attn_ext(context, seeded(context, GGML_TYPE_F32, head_size, queries), cache, cache,
                          mask, 1 / std::sqrt(static_cast<float>(head_size)), 0, 0),
      attention_cycles(head_size, queries, keys, keys));
}

// With the widths of Qwen2.5-1.5B.
void run_others(ggml_context* context) {
  constexpr int kTokens = 8;
  const auto rows = [&](int width) { return seeded(context, GGML_TYPE_F32, width, kTokens); };
  const auto each = [&](const char* name, ggml_tensor* result, const ElementCost& cost,
                        double more_cycles = 0) {
    run(context, name, result,
        cost.cycles * static_cast<double>(ggml_nelements(result)) + more_cycles);
  };
  ggml_tensor* const positions = ggml_new_tensor_1d(context, GGML_TYPE_I32, kTokens);
  for (int token = 0; token < kTokens; ++token) {
    ggml_set_i32_1d(positions, token, 300 + token);
  }
  // The second gives the cost of an empty graph, which engine-rest subtracts.
  for (const char* name : {"warm-up", "idle"}) {
    ggml_tensor* const one = seeded(context, GGML_TYPE_F32, 1, 1);
    run(context, name, ggml_add(context, one, one), 0);
  }
  each("rms_norm and mul",
       ggml_mul(context, ggml_rms_norm(context, rows(1536), 1e-6F),
                seeded(context, GGML_TYPE_F32, 1536, 1)),
       kNormCost);
  each("add", ggml_add(context, rows(1536), rows(1536)), kAddCost);
  for (const auto& [name, heads] : {std::pair{"rope of q", 12}, {"rope of k", 2}}) {
    each(name,
         ggml_rope(context, seeded(context, GGML_TYPE_F32, 128, heads, kTokens), positions, 128,
                   GGML_ROPE_TYPE_NEOX),
         kRopeCost, kAngleCost.cycles * 128 * kTokens);
  }
  each("swiglu", ggml_swiglu_split(context, rows(8960), rows(8960)), kActivationCost);
  // Wider than any cache's row, so that it stands out from the cost of the graph.
  run(context, "set_rows",
      ggml_set_rows(context, ggml_new_tensor_2d(context, GGML_TYPE_F16, 8192, 512), rows(8192),
                    positions),
      kCacheWriteCost.cycles * 8192 * kTokens);
}

}  // namespace
}  // namespace rvvtune

int main() {
  ggml_context* const context = ggml_init({64 << 20, nullptr, false});
  ggml_cpu_init();
  rvvtune::run_others(context);
  // The costs come from the first two sizes of head, and the others check them.
  for (const int head_size : {64, 128, 96, 256}) {
    for (const auto& [queries, keys] : {std::pair{1, 32}, {1, 256}, {64, 64}, {64, 256}}) {
      rvvtune::attend(context, head_size, queries, keys);
    }
  }
}
