// The tables of functions through which ggml sees the back end: an accelerator with one device.
#pragma once

#include <ggml-backend.h>

namespace rvvgemm::ggml {

ggml_backend_reg_t registration();

}  // namespace rvvgemm::ggml
