// For ggml-cycles: each format in prefill and in decode, by ggml and then by librvvgemm, on one
// thread.
#include <ggml-cpu.h>
#include <rvvgemm.h>

#include <array>
#include <cstdint>
#include <functional>

// The trace finds it by name.
extern "C" [[gnu::noinline]] void traced(const std::function<void()>& call) {
  call();
  asm volatile("");  // and that is no tail call
}

namespace {

struct Format {
  ggml_type type;
  rvvgemm_dtype dtype;
  rvvgemm_type stored;
};

// Neither library's instructions depend on the values, which are zeros.
bool multiply(const Format& format, std::int64_t m, std::int64_t n, std::int64_t k) {
  constexpr std::size_t kBytes = 8 << 20;
  alignas(64) static std::array<std::array<std::byte, kBytes>, 3> memory;
  ggml_context* const context = ggml_init({kBytes, memory[0].data(), false});
  ggml_tensor* const w = ggml_set_zero(ggml_new_tensor_2d(context, format.type, k, n));
  ggml_tensor* const x = ggml_set_zero(ggml_new_tensor_2d(context, GGML_TYPE_F32, k, m));
  ggml_tensor* const y = ggml_mul_mat(context, w, x);
  ggml_cgraph* const graph = ggml_new_graph_custom(context, 4, false);
  ggml_build_forward_expand(graph, y);
  ggml_cplan plan = ggml_graph_plan(graph, 1, nullptr);
  plan.work_data = reinterpret_cast<std::uint8_t*>(memory[1].data());
  bool done = false;
  traced([&] { done = ggml_graph_compute(graph, &plan) == GGML_STATUS_SUCCESS; });

  const rvvgemm_shape shape{format.dtype, 0, n, k};
  const rvvgemm_source source{
      w->data, format.stored,
      format.stored == RVVGEMM_TYPE_BLOCKS ? static_cast<std::int64_t>(w->nb[1]) : k, nullptr,
      nullptr};
  rvvgemm_weight weight{};
  rvvgemm_pack(&shape, nullptr, &source, memory[2].data(), kBytes, &weight);
  const rvvgemm_call call{m,
                          n,
                          k,
                          x->data,
                          RVVGEMM_TYPE_FP32,
                          k,
                          nullptr,
                          y->data,
                          RVVGEMM_TYPE_FP32,
                          n,
                          nullptr,
                          nullptr,
                          memory[1].data(),
                          kBytes};
  traced([&] { done = done && rvvgemm_linear(&weight, &call) == RVVGEMM_OK; });
  ggml_free(context);
  return done;
}

}  // namespace

int main() {
  ggml_cpu_init();
  for (const Format& format : {Format{GGML_TYPE_Q5_0, RVVGEMM_Q5_0, RVVGEMM_TYPE_BLOCKS},
                               Format{GGML_TYPE_F16, RVVGEMM_FP16, RVVGEMM_TYPE_FP16},
                               Format{GGML_TYPE_BF16, RVVGEMM_BF16, RVVGEMM_TYPE_BF16},
                               Format{GGML_TYPE_F32, RVVGEMM_FP32, RVVGEMM_TYPE_FP32}}) {
    if (!multiply(format, 8, 64, 512) || !multiply(format, 1, 256, 1024)) {
      return 1;
    }
  }
}
