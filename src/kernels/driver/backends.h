// Finds the back end and the kernel for a target.
#pragma once

#include "backend/kernel.h"

namespace rvvgemm {

const Backend& backend(const Target& target);

const MatrixProbes& matrix_probes();

// Null if this target cannot run `dtype` by `method` on such activations.
const Kernel* find_kernel(const Target& target, rvvgemm_dtype dtype, rvvgemm_method method,
                          rvvgemm_type x_type);

// The library's own definition is weak and empty. A program that defines this function adds its
// rows after those of every back end.
std::span<const Kernel> extra_kernels();

}  // namespace rvvgemm
