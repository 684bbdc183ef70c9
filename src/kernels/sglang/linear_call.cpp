#include "sglang/linear_call.h"

#include <algorithm>
#include <atomic>

#include "sglang/checks.h"

namespace rvvgemm::sglang {
namespace {

rvvgemm_status run_plainly(const rvvgemm_weight& weight, rvvgemm_call call) {
  if (const rvvgemm_status status = rvvgemm_workspace_size(&weight, &call, &call.workspace_bytes);
      status != RVVGEMM_OK) {
    return status;
  }
  // Kept for the thread's next call: fresh memory would fault its pages in for every token.
  thread_local std::vector<std::byte> workspace;
  workspace.resize(std::max(workspace.size(), call.workspace_bytes));
  call.workspace = workspace.data();
  return rvvgemm_linear(&weight, &call);
}

std::atomic<Runner> runner = run_plainly;

}  // namespace

void run_calls_with(Runner chosen) { runner = chosen != nullptr ? chosen : run_plainly; }

Rows rows_of(const Tensor& x, const char* name) {
  if (x.dim() < 2 || (x.sizes().back() > 1 && x.strides().back() != 1)) {
    throw std::invalid_argument(std::string(name) + " must be [..., K], with unit stride along K");
  }
  Rows rows{1, x.sizes().back(), x.sizes().back()};
  for (std::size_t axis = x.dim() - 1; axis-- > 0;) {
    if (x.size(axis) > 1 && rows.m == 1) {
      rows.stride = x.strides()[axis];
    } else if (x.size(axis) > 1 && rows.m != 0 && x.strides()[axis] != rows.m * rows.stride) {
      throw std::invalid_argument(std::string("the rows of ") + name + " must be evenly spaced");
    }
    rows.m *= x.size(axis);
  }
  return rows;
}

rvvgemm_layout block_layout() {
  const rvvgemm_shape any{RVVGEMM_BF16, 0, 1, 1};
  rvvgemm_layout layout{};
  require_ok(rvvgemm_named_layout("sglang", &any, &layout));
  return layout;
}

std::int64_t blocks_of(std::int64_t n) {
  const std::int64_t block_n = block_layout().block_n;
  return (n + block_n - 1) / block_n;
}

rvvgemm_weight describe(const rvvgemm_shape& shape, const rvvgemm_layout& layout,
                        const Tensor& packed, const float* scales, const std::int32_t* permutation,
                        Scales state) {
  require(packed.data() != nullptr, "mat2 has no data");
  rvvgemm_weight weight{};
  require_ok(rvvgemm::describe(this_target(), shape, layout, packed.data(), packed.nbytes(), scales,
                               permutation, state, weight));
  return weight;
}

Tensor run_linear(const Tensor& x, rvvgemm_weight weight, const OptionalTensor& bias,
                  DType out_dtype, const float* x_scales) {
  const Rows rows = rows_of(x, "mat1");
  const std::int64_t n = weight.shape.n;
  if (rows.k != weight.shape.k) {
    throw std::invalid_argument("mat1 has K = " + std::to_string(rows.k) +
                                ", and the weight K = " + std::to_string(weight.shape.k));
  }
  if (bias) {
    require_tensor(*bias, "bias", {DType::fp32}, {n});
  }
  Tensor::Sizes sizes = x.sizes();
  sizes.back() = n;
  Tensor out = Tensor::empty(out_dtype, sizes);
  require_dtype(out, "out_dtype", {DType::bf16, DType::fp16, DType::fp32});

  rvvgemm_call call{.m = rows.m,
                    .n = n,
                    .k = rows.k,
                    .x = x.data(),
                    .x_type = type_of(x.dtype()),
                    .x_stride = rows.stride,
                    .x_scales = x_scales,
                    .y = out.data(),
                    .y_type = type_of(out_dtype),
                    .y_stride = n,
                    .bias = bias ? bias->data<float>() : nullptr,
                    .schedule = nullptr,
                    .workspace = nullptr,
                    .workspace_bytes = 0};
  weight.sglang_floors = 1;
  require_ok(runner.load(std::memory_order_relaxed)(weight, call));
  return out;
}

}  // namespace rvvgemm::sglang
