// The checks that the operators share. Each throws std::invalid_argument naming the argument.
#pragma once

#include <initializer_list>
#include <stdexcept>

#include "rvvgemm.h"
#include "rvvgemm/tensor.h"

namespace rvvgemm::sglang {

inline void require(bool holds, const char* what) {
  if (!holds) {
    throw std::invalid_argument(what);
  }
}

inline void require_ok(rvvgemm_status status) {
  require(status == RVVGEMM_OK, rvvgemm_status_string(status));
}

void require_dtype(const Tensor& tensor, const char* name, std::initializer_list<DType> allowed);

// Contiguous, of one of these dtypes, and with these sizes; -1 stands for any size.
void require_tensor(const Tensor& tensor, const char* name, std::initializer_list<DType> allowed,
                    const Tensor::Sizes& sizes);

// The C API's name for a dtype that it has.
rvvgemm_type type_of(DType dtype);

// The dtype of a float weight.
rvvgemm_dtype weight_dtype_of(DType dtype);

}  // namespace rvvgemm::sglang
