#include "torch/native/packed_layer.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "adapter/say.h"
#include "adapter/tuning.h"
#include "torch/native/multiply.h"

namespace rvvgemm::torch {
namespace {

using sglang::DType;
using sglang::Tensor;

struct Format {
  rvvgemm_dtype dtype;
  rvvgemm_type stored;
  DType element;
  std::int64_t elements_per_32;  // for 32 weights of a row
  bool has_scales = false;
  bool has_groups = false;
};

constexpr std::array kFormats{
    Format{RVVGEMM_FP32, RVVGEMM_TYPE_FP32, DType::fp32, 32},
    Format{RVVGEMM_BF16, RVVGEMM_TYPE_BF16, DType::bf16, 32},
    Format{RVVGEMM_FP16, RVVGEMM_TYPE_FP16, DType::fp16, 32},
    Format{RVVGEMM_W8A8, RVVGEMM_TYPE_INT8, DType::int8, 32, true},
    Format{RVVGEMM_W4A8, RVVGEMM_TYPE_INT4, DType::uint8, 16, true, true},
    Format{RVVGEMM_Q4_0, RVVGEMM_TYPE_BLOCKS, DType::uint8, 18},
    Format{RVVGEMM_Q5_0, RVVGEMM_TYPE_BLOCKS, DType::uint8, 22},
    Format{RVVGEMM_Q8_0, RVVGEMM_TYPE_BLOCKS, DType::uint8, 34},
};

void require(bool holds, const std::string& what) {
  if (!holds) {
    throw std::invalid_argument(what);
  }
}

void require_ok(rvvgemm_status status) {
  if (status != RVVGEMM_OK) {
    throw std::invalid_argument(rvvgemm_status_string(status));
  }
}

rvvgemm_type float_type_of(const Tensor& tensor) {
  const auto* const found = std::ranges::find(kFormats, tensor.dtype(), &Format::element);
  if (found == kFormats.end() || sglang::bytes_of(tensor.dtype()) == 1) {
    throw std::invalid_argument(std::string("weights and activations must be floats, and not ") +
                                sglang::name_of(tensor.dtype()));
  }
  return found->stored;
}

// The library's quantiser has one thread, and rows do not depend on each other.
void quantize(const rvvgemm_shape& shape, const Tensor& weight, const Tensor& rows,
              const Tensor& scales) {
  const rvvgemm_type type = float_type_of(weight);
  const auto row_of = [&shape](const Tensor& matrix, std::int64_t n) {
    return matrix.data<std::byte>() + static_cast<std::int64_t>(matrix.nbytes()) / shape.n * n;
  };
  rvvgemm_status worst = RVVGEMM_OK;
#pragma omp parallel for reduction(min : worst)
  for (std::int64_t n = 0; n < shape.n; ++n) {
    const rvvgemm_shape row{shape.dtype, shape.group_size, 1, shape.k};
    const rvvgemm_source floats{row_of(weight, n), type, shape.k, nullptr, nullptr};
    worst = std::min(worst, rvvgemm_quantize_weight(&row, &floats, row_of(rows, n), rows.size(1),
                                                    reinterpret_cast<float*>(row_of(scales, n))));
  }
  require_ok(worst);
}

sglang::PackedWeight pack(const Tensor& weight, const std::string& dtype, int group_size) {
  const auto* const format = std::ranges::find(kFormats, dtype, [](const Format& one) {
    return std::string(rvvgemm_dtype_name(one.dtype));
  });
  require(format != kFormats.end(), "floats cannot be turned into " + dtype);
  require(weight.dim() == 2 && weight.is_contiguous(), "the weight must be a contiguous [N,K]");
  const rvvgemm_shape shape{format->dtype, format->has_groups ? group_size : 0, weight.size(0),
                            weight.size(1)};
  const rvvgemm_layout layout = adapter::layout_for(shape);
  std::size_t bytes = 0;
  require_ok(rvvgemm_packed_size(&shape, &layout, &bytes));
  if (weight.dtype() == format->element) {
    return sglang::pack_weight(shape, &layout,
                               {weight.data(), float_type_of(weight), shape.k, nullptr, nullptr});
  }
  const std::int64_t groups = shape.group_size > 0 ? (shape.k - 1) / shape.group_size + 1 : 1;
  const Tensor rows =
      Tensor::empty(format->element, {shape.n, (shape.k * format->elements_per_32 + 31) / 32});
  const Tensor scales = Tensor::empty(DType::fp32, {shape.n, groups});
  quantize(shape, weight, rows, scales);
  return sglang::pack_weight(shape, &layout,
                             {rows.data(), format->stored, rows.size(1),
                              format->has_scales ? scales.data<float>() : nullptr, nullptr});
}

// The library has no dequantiser, but a product with the identity gives the weights of any format.
Tensor dequantize(const rvvgemm_weight& weight) {
  constexpr float kExactInInt8 = 127;  // the activations' scale is then 1
  constexpr std::int64_t kRows = 256;
  const std::int64_t n = weight.shape.n;
  const std::int64_t k = weight.shape.k;
  const Tensor result = Tensor::empty(DType::fp32, {n, k});
  std::vector<float> x(static_cast<std::size_t>(kRows * k));
  std::vector<float> y(static_cast<std::size_t>(kRows * n));
  std::vector<std::byte> workspace;
  rvvgemm_call call{};
  call.n = call.y_stride = n;
  call.k = call.x_stride = k;
  call.x = x.data();
  call.y = y.data();
  call.x_type = call.y_type = RVVGEMM_TYPE_FP32;
  for (std::int64_t first = 0; first < k; first += kRows) {
    call.m = std::min(kRows, k - first);
    std::ranges::fill(x, 0.0F);
    for (std::int64_t row = 0; row < call.m; ++row) {
      x[static_cast<std::size_t>(row * k + first + row)] = kExactInInt8;
    }
    require_ok(rvvgemm_workspace_size(&weight, &call, &call.workspace_bytes));
    workspace.resize(call.workspace_bytes);
    call.workspace = workspace.data();
    require_ok(rvvgemm_linear(&weight, &call));
    for (std::int64_t channel = 0; channel < n; ++channel) {
      for (std::int64_t row = 0; row < call.m; ++row) {
        result.data<float>()[channel * k + first + row] =
            y[static_cast<std::size_t>(row * n + channel)] / kExactInInt8;
      }
    }
  }
  return result;
}

}  // namespace

std::vector<std::string> dtype_names() {
  std::vector<std::string> names(kFormats.size());
  std::ranges::transform(kFormats, names.begin(),
                         [](const Format& format) { return rvvgemm_dtype_name(format.dtype); });
  return names;
}

PackedLayer::PackedLayer(const std::string& name, const Tensor& weight, const std::string& dtype,
                         int group_size)
    : name_(adapter::printable(name)), packed_(pack(weight, dtype, group_size)) {}

Tensor PackedLayer::unpack() const {
  const rvvgemm_shape& shape = packed_.weight.shape;
  const DType element = std::ranges::find(kFormats, shape.dtype, &Format::dtype)->element;
  if (sglang::bytes_of(element) == 1) {
    return dequantize(packed_.weight);
  }
  Tensor rows = Tensor::empty(element, {shape.n, shape.k});
  require_ok(rvvgemm_unpack(&packed_.weight, rows.data(), shape.k));
  return rows;
}

void PackedLayer::multiply(const Tensor& x, const sglang::OptionalTensor& bias,
                           const Tensor& y) const {
  rvvgemm_call call{};
  call.n = call.y_stride = packed_.weight.shape.n;
  call.k = call.x_stride = packed_.weight.shape.k;
  call.m = x.numel() / call.k;
  if (x.dim() == 0 || x.sizes().back() != call.k) {
    throw std::invalid_argument(name_ + " takes activations [..., " + std::to_string(call.k) + "]");
  }
  if (!x.is_contiguous() || !y.is_contiguous() || y.numel() != call.m * call.n ||
      (bias &&
       (bias->dtype() != DType::fp32 || bias->numel() != call.n || !bias->is_contiguous()))) {
    throw std::invalid_argument(name_ + " needs contiguous tensors, and a bias that is FP32 [N]");
  }
  call.x = x.data();
  call.x_type = float_type_of(x);
  call.y = y.data();
  call.y_type = float_type_of(y);
  call.bias = bias ? bias->data<float>() : nullptr;
  require_ok(adapter::multiply(name_, packed_.weight, call));
}

}  // namespace rvvgemm::torch
