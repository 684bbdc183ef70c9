// rvvgemm._native: PackedLayer and SGLang's operators, for Python.
#include <pybind11/stl.h>

#include "torch/native/checksum.h"
#include "torch/native/multiply.h"
#include "torch/native/packed_layer.h"
#include "torch/native/tensors.h"

namespace rvvgemm::torch {
namespace {

// Other Python threads run meanwhile.
using Unlocked = pybind11::call_guard<pybind11::gil_scoped_release>;

void bind_operators(pybind11::module_& module) {
  using sglang::Tensor;
  sglang::run_calls_with([](const rvvgemm_weight& weight, rvvgemm_call call) {
    return adapter::multiply("sgl_kernel", weight, call);
  });
  module.def("convert_weight_packed", sglang::convert_weight_packed, Unlocked());
  module.def("weight_packed_linear", sglang::weight_packed_linear, Unlocked());
  module.def(
      "per_token_quant_int8_cpu",
      [](const Tensor& a) {
        const auto [values, scales] = sglang::per_token_quant_int8_cpu(a);
        return std::pair(values, scales);
      },
      Unlocked());
  module.def("int8_scaled_mm_cpu", sglang::int8_scaled_mm_cpu, Unlocked());
  module.def("int8_scaled_mm_with_quant", sglang::int8_scaled_mm_with_quant, Unlocked());
  module.def(
      "convert_weight_w4a8_dynamic_packed",
      [](const Tensor& weight_q, const Tensor& scales, std::int64_t group_size) {
        const auto packed =
            sglang::convert_weight_w4a8_dynamic_packed(weight_q, scales, group_size);
        return std::pair(packed.weight, packed.scales);
      },
      Unlocked());
  module.def("weight_w4a8_dynamic_linear", sglang::weight_w4a8_dynamic_linear, Unlocked());
}

// PyTorch's operators raise RuntimeError for a refused argument, and SGLang expects that.
void raise_refusal(std::exception_ptr error) {
  try {
    std::rethrow_exception(std::move(error));
  } catch (const std::invalid_argument& refusal) {
    PyErr_SetString(PyExc_RuntimeError, refusal.what());
  }
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  pybind11::register_local_exception_translator(raise_refusal);
  bind_tensors(module);
  bind_operators(module);
  module.def("checksum", checksum, Unlocked());
  module.def("dtype_names", dtype_names);
  pybind11::class_<PackedLayer>(module, "PackedLayer")
      .def(pybind11::init<const std::string&, const sglang::Tensor&, const std::string&, int>())
      .def("multiply", &PackedLayer::multiply, Unlocked())
      .def("unpack", &PackedLayer::unpack, Unlocked())
      .def_property_readonly("bytes", &PackedLayer::bytes);
}

}  // namespace rvvgemm::torch
