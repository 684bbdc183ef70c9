#include "sglang/checks.h"

#include <algorithm>

#include "formats/elements.h"

namespace rvvgemm::sglang {
namespace {

std::string text_of(const Tensor::Sizes& sizes) {
  std::string text;
  for (const std::int64_t size : sizes) {
    text += text.empty() ? "" : ", ";
    text += size < 0 ? "any" : std::to_string(size);
  }
  return '[' + text + ']';
}

}  // namespace

void require_dtype(const Tensor& tensor, const char* name, std::initializer_list<DType> allowed) {
  if (std::ranges::count(allowed, tensor.dtype()) == 0) {
    std::string names;
    for (const DType dtype : allowed) {
      names += names.empty() ? "" : " or ";
      names += name_of(dtype);
    }
    throw std::invalid_argument(name + (" must be " + names) + ", not " + name_of(tensor.dtype()));
  }
}

void require_tensor(const Tensor& tensor, const char* name, std::initializer_list<DType> allowed,
                    const Tensor::Sizes& sizes) {
  require_dtype(tensor, name, allowed);
  const auto fits = [](std::int64_t wanted, std::int64_t size) {
    return wanted < 0 || wanted == size;
  };
  if (!std::ranges::equal(sizes, tensor.sizes(), fits)) {
    throw std::invalid_argument(name + (" must be " + text_of(sizes)) + ", not " +
                                text_of(tensor.sizes()));
  }
  if (!tensor.is_contiguous()) {
    throw std::invalid_argument(std::string(name) + " must be contiguous");
  }
}

rvvgemm_type type_of(DType dtype) {
  const auto* const found =
      std::ranges::find(kTypes, std::string_view(name_of(dtype)), &TypeInfo::name);
  if (found == kTypes.end()) {
    throw std::invalid_argument(std::string("no kernel takes ") + name_of(dtype));
  }
  return static_cast<rvvgemm_type>(found - kTypes.begin());
}

rvvgemm_dtype weight_dtype_of(DType dtype) {
  if (dtype == DType::fp32) {
    return RVVGEMM_FP32;
  }
  return dtype == DType::bf16 ? RVVGEMM_BF16 : RVVGEMM_FP16;
}

}  // namespace rvvgemm::sglang
