// Between torch.Tensor and the library's Tensor, without copies, through PyTorch's Python
// interface.
#pragma once

#include <pybind11/pybind11.h>
#include <rvvgemm/tensor.h>

namespace rvvgemm::torch {

// These throw std::invalid_argument for what the library has no kernel for.
sglang::DType dtype_from(pybind11::handle dtype);
sglang::Tensor view_of(pybind11::handle tensor);

// `tensor` is contiguous. The result keeps its memory alive.
pybind11::object to_torch(const sglang::Tensor& tensor);

void bind_tensors(pybind11::module_& module);

}  // namespace rvvgemm::torch

// With these, the library's functions are bound as they are.
// NOLINTBEGIN(readability-identifier-naming): the names are pybind11's.
namespace pybind11::detail {

template <>
struct type_caster<rvvgemm::sglang::Tensor> {
  rvvgemm::sglang::Tensor value = rvvgemm::sglang::Tensor::view(nullptr, {}, {});
  static constexpr auto name = const_name("torch.Tensor");
  template <class T>
  using cast_op_type = rvvgemm::sglang::Tensor&;

  operator rvvgemm::sglang::Tensor&() { return value; }

  bool load(handle tensor, bool /*convert*/) {
    value = rvvgemm::torch::view_of(tensor);
    return true;
  }

  static handle cast(const rvvgemm::sglang::Tensor& tensor, return_value_policy, handle) {
    return rvvgemm::torch::to_torch(tensor).release();
  }
};

template <>
struct type_caster<rvvgemm::sglang::DType> {
  PYBIND11_TYPE_CASTER(rvvgemm::sglang::DType, const_name("torch.dtype"));

  bool load(handle dtype, bool /*convert*/) {
    value = rvvgemm::torch::dtype_from(dtype);
    return true;
  }
};

}  // namespace pybind11::detail
// NOLINTEND(readability-identifier-naming)
