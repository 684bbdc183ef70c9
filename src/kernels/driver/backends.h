// Finds the back end and the kernel for a target.
#pragma once

#include "backend/kernel.h"

namespace rvvgemm {

const Backend& backend(const Target& target);

// Whether its kernels run other routines on some classes of cores.
bool has_variants(rvvgemm_method method);

// The one whose rows have that method.
const Backend& backend_with(const Target& target, rvvgemm_method method);

// Null if this target cannot run `dtype` by `method` on such activations.
const Kernel* find_kernel(const Target& target, rvvgemm_dtype dtype, rvvgemm_method method,
                          rvvgemm_type x_type);

// The row of the RVV tile on slabs for one of GGUF's formats, or the one that also has a variant,
// with all that it needs.
Kernel rvv_kernel_on_slabs(rvvgemm_dtype dtype, bool with_variant);

// The fastest routines that any class of its cores has for `dtype`. Null if all have the same.
const Variant* find_variant(const Target& target, rvvgemm_dtype dtype);

}  // namespace rvvgemm
