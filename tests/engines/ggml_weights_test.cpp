// What engines do to a weight besides multiplying by it, through ggml's public API.
#include <ggml-cpp.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace {

constexpr int kN = 70;
constexpr int kK = 512;
constexpr int kM = 3;

using Bytes = std::vector<std::byte>;

std::vector<float> waves(std::size_t count, float pitch) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = std::sin(pitch * static_cast<float>(i));
  }
  return values;
}

ggml_context_ptr new_context() { return ggml_context_ptr(ggml_init({1 << 20, nullptr, true})); }

class Weight : public testing::TestWithParam<ggml_type> {
 protected:
  Weight() {
    [[maybe_unused]] static const bool loaded = (ggml_backend_load_all(), true);
    ours.reset(ggml_backend_init_by_name("RVVGEMM", nullptr));
    cpu.reset(ggml_backend_init_by_name("CPU", nullptr));
    ggml_quantize_chunk(GetParam(), waves(std::size_t{kN} * kK, 0.37F).data(), rows.data(), 0, kN,
                        kK, nullptr);
    w = weight_on(ours.get());
    plain = weight_on(cpu.get());
    ggml_backend_tensor_set(plain, rows.data(), 0, rows.size());
  }

  ggml_tensor* weight_on(ggml_backend_t backend) {
    ggml_context* const context = contexts.emplace_back(new_context()).get();
    ggml_tensor* const tensor = ggml_new_tensor_2d(context, GetParam(), kK, kN);
    ggml_backend_buffer_set_usage(
        buffers.emplace_back(ggml_backend_alloc_ctx_tensors(context, backend)).get(),
        GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
    return tensor;
  }

  // With the last `channels` of the weight, on the back end that ggml's scheduler picks. Empty if
  // that fails.
  std::vector<float> product(ggml_tensor* weight, int channels = kN) {
    const ggml_context_ptr context = new_context();
    ggml_tensor* const x = ggml_new_tensor_2d(context.get(), GGML_TYPE_F32, kK, kM);
    ggml_set_input(x);
    const std::size_t skipped = static_cast<std::size_t>(kN - channels) * weight->nb[1];
    ggml_tensor* const y = ggml_mul_mat(
        context.get(),
        skipped == 0 ? weight
                     : ggml_view_2d(context.get(), weight, kK, channels, weight->nb[1], skipped),
        x);
    ggml_cgraph* const graph = ggml_new_graph(context.get());
    ggml_build_forward_expand(graph, y);
    std::vector backends{ours.get(), cpu.get()};
    const ggml_backend_sched_ptr scheduler(
        ggml_backend_sched_new(backends.data(), nullptr, 2, 64, false, false));
    ggml_backend_sched_alloc_graph(scheduler.get(), graph);
    EXPECT_EQ(ggml_backend_sched_get_tensor_backend(scheduler.get(), y) == ours.get(),
              weight == w && skipped == 0);
    ggml_backend_tensor_set(x, waves(std::size_t{kM} * kK, 0.37F).data(), 0, ggml_nbytes(x));
    std::vector<float> result;
    if (ggml_backend_sched_graph_compute(scheduler.get(), graph) == GGML_STATUS_SUCCESS) {
      result.resize(static_cast<std::size_t>(ggml_nelements(y)));
      ggml_backend_tensor_get(y, result.data(), 0, ggml_nbytes(y));
    }
    return result;
  }

  void expect_like_plain() {
    const std::vector<float> got = product(w);
    const std::vector<float> expected = product(plain);
    ASSERT_EQ(got.size(), std::size_t{kM} * kN);
    for (std::size_t i = 0; i < got.size(); ++i) {
      ASSERT_NEAR(got[i], expected[i], 1) << i;  // of up to 256
    }
    Bytes read(rows.size());
    ggml_backend_tensor_get(w, read.data(), 0, read.size());
    EXPECT_EQ(read, rows);
    EXPECT_FALSE(std::equal(rows.begin(), rows.end(), static_cast<std::byte*>(w->data)))
        << "it is not packed";
  }

  ggml_backend_ptr ours;
  ggml_backend_ptr cpu;
  std::vector<ggml_context_ptr> contexts;
  std::vector<ggml_backend_buffer_ptr> buffers;
  Bytes rows = Bytes(kN * ggml_row_size(GetParam(), kK));
  ggml_tensor* w;
  ggml_tensor* plain;
};

TEST_P(Weight, MayArriveInPieces) {
  const std::size_t cut = 1001;
  ggml_backend_tensor_set(w, &rows[cut], cut, rows.size() - cut);
  ggml_backend_tensor_set(w, rows.data(), 0, cut);
  expect_like_plain();
}

TEST_P(Weight, MayBeChangedInPart) {
  ggml_backend_tensor_set(w, rows.data(), 0, rows.size());
  for (ggml_tensor* const tensor : {w, plain}) {
    ggml_backend_tensor_memset(tensor, 0, w->nb[1], w->nb[1]);
  }
  std::fill_n(&rows[w->nb[1]], w->nb[1], std::byte{0});
  expect_like_plain();
}

TEST_P(Weight, AViewOfItIsLeftToGgml) {
  ggml_backend_tensor_set(w, rows.data(), 0, rows.size());
  EXPECT_EQ(product(w, 9), product(plain, 9));
}

TEST_P(Weight, FailsWithAReasonOnlyIfAScaleIsNotFinite) {
  ggml_backend_tensor_memset(w, 0xff, 0, rows.size());
  testing::internal::CaptureStderr();
  EXPECT_EQ(product(w).empty(), ggml_is_quantized(GetParam()));
  EXPECT_EQ(testing::internal::GetCapturedStderr().find("must be finite") != std::string::npos,
            ggml_is_quantized(GetParam()));
}

INSTANTIATE_TEST_SUITE_P(EachFormat, Weight,
                         testing::Values(GGML_TYPE_F32, GGML_TYPE_F16, GGML_TYPE_BF16,
                                         GGML_TYPE_Q4_0, GGML_TYPE_Q5_0, GGML_TYPE_Q8_0,
                                         GGML_TYPE_Q4_K, GGML_TYPE_Q6_K));

}  // namespace
