#include "rvvgemm/tensor.h"

#include <array>
#include <new>
#include <utility>

#include "sglang/checks.h"

namespace rvvgemm::sglang {
namespace {

constexpr std::align_val_t kAlignment{64};

struct DTypeInfo {
  const char* name;
  std::size_t bytes;
};

constexpr std::array<DTypeInfo, 7> kInfo{
    {{"fp32", 4}, {"bf16", 2}, {"fp16", 2}, {"int8", 1}, {"uint8", 1}, {"int32", 4}, {"int64", 8}}};

Tensor::Sizes contiguous_strides(const Tensor::Sizes& sizes) {
  Tensor::Sizes strides(sizes.size());
  std::int64_t stride = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    strides[axis] = stride;
    require(sizes[axis] >= 0 && !__builtin_mul_overflow(stride, sizes[axis], &stride) &&
                stride <= INT64_MAX / 8,
            "a tensor's sizes must not be negative, and their product must fit in memory");
  }
  return strides;
}

}  // namespace

const char* name_of(DType dtype) { return kInfo.at(static_cast<std::size_t>(dtype)).name; }

std::size_t bytes_of(DType dtype) { return kInfo.at(static_cast<std::size_t>(dtype)).bytes; }

Tensor::Tensor(DType dtype, Sizes sizes, Sizes strides)
    : dtype_(dtype), sizes_(std::move(sizes)), strides_(contiguous_strides(sizes_)) {
  if (!strides.empty()) {
    require(strides.size() == sizes_.size(), "a tensor needs one stride for each size");
    strides_ = std::move(strides);
  }
}

Tensor Tensor::empty(DType dtype, Sizes sizes) {
  Tensor tensor(dtype, std::move(sizes), {});
  tensor.data_ = {::operator new(tensor.nbytes(), kAlignment),
                  [](void* data) { ::operator delete(data, kAlignment); }};
  return tensor;
}

Tensor Tensor::view(const void* data, DType dtype, Sizes sizes, Sizes strides) {
  Tensor tensor(dtype, std::move(sizes), std::move(strides));
  tensor.data_ = {std::shared_ptr<void>(), const_cast<void*>(data)};
  return tensor;
}

Tensor Tensor::part(std::size_t offset, DType dtype, Sizes sizes) const {
  Tensor tensor(dtype, std::move(sizes), {});
  require(is_contiguous() && offset <= nbytes() && tensor.nbytes() <= nbytes() - offset,
          "a part must lie within a contiguous tensor");
  tensor.data_ = {data_, data<std::byte>() + offset};
  return tensor;
}

std::int64_t Tensor::numel() const {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes_) {
    count *= size;
  }
  return count;
}

std::size_t Tensor::nbytes() const { return static_cast<std::size_t>(numel()) * bytes_of(dtype_); }

bool Tensor::is_contiguous() const {
  const Sizes expected = contiguous_strides(sizes_);
  for (std::size_t axis = 0; axis < dim(); ++axis) {
    if (sizes_[axis] > 1 && strides_[axis] != expected[axis]) {
      return numel() == 0;
    }
  }
  return true;
}

}  // namespace rvvgemm::sglang
