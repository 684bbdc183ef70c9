#include "torch/native/tensors.h"

#include <pybind11/stl.h>

#include <array>
#include <stdexcept>

namespace rvvgemm::torch {
namespace {

namespace py = pybind11;

// Indexed by sglang::DType.
constexpr std::array kDTypeNames{"float32", "bfloat16", "float16", "int8",
                                 "uint8",   "int32",    "int64"};

// PyTorch's objects, found once. They are never released, since the interpreter may be gone by
// then.
std::array<py::handle, kDTypeNames.size()> dtypes;
py::handle empty;
py::handle frombuffer;

// Interned, since Python looks any other string up the slow way, at every call.
struct Names {
  py::handle is_cpu, data_ptr, dtype, shape, stride;
} names;

// Lends a tensor's bytes to Python.
struct Storage {
  sglang::Tensor tensor;
};

}  // namespace

sglang::DType dtype_from(py::handle dtype) {
  for (std::size_t i = 0; i < dtypes.size(); ++i) {
    if (dtype.is(dtypes.at(i))) {
      return static_cast<sglang::DType>(i);
    }
  }
  throw std::invalid_argument("there is no kernel for " + std::string(py::str(dtype)));
}

sglang::Tensor view_of(py::handle tensor) {
  if (!tensor.attr(names.is_cpu).cast<bool>()) {
    throw std::invalid_argument("every tensor must be on the CPU");
  }
  return sglang::Tensor::view(PyLong_AsVoidPtr(tensor.attr(names.data_ptr)().ptr()),
                              dtype_from(tensor.attr(names.dtype)),
                              tensor.attr(names.shape).cast<sglang::Tensor::Sizes>(),
                              tensor.attr(names.stride)().cast<sglang::Tensor::Sizes>());
}

py::object to_torch(const sglang::Tensor& tensor) {
  const py::handle dtype = dtypes.at(static_cast<std::size_t>(tensor.dtype()));
  if (tensor.numel() == 0) {  // which frombuffer refuses
    return empty(tensor.sizes(), py::arg("dtype") = dtype);
  }
  return frombuffer(Storage{tensor}, py::arg("dtype") = dtype).attr("view")(tensor.sizes());
}

void bind_tensors(py::module_& module) {
  const auto from_torch = [torch = py::module_::import("torch")](const char* name) {
    return py::object(torch.attr(name)).release();
  };
  std::ranges::transform(kDTypeNames, dtypes.begin(), from_torch);
  const auto interned = PyUnicode_InternFromString;
  names = {interned("is_cpu"), interned("data_ptr"), interned("dtype"), interned("shape"),
           interned("stride")};
  empty = from_torch("empty");
  frombuffer = from_torch("frombuffer");
  py::class_<Storage>(module, "Storage", py::buffer_protocol()).def_buffer([](Storage& storage) {
    return py::buffer_info(storage.tensor.data<std::uint8_t>(),
                           static_cast<py::ssize_t>(storage.tensor.nbytes()));
  });
}

}  // namespace rvvgemm::torch
