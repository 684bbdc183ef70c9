// The back end as an extra buffer type of ggml's CPU back end, which is how ggml's own repacking
// gets its weights and their products.
#pragma once

namespace rvvgemm::llama {

// After find_cpu(). False if it is too late, because the engine has already looked at the list.
bool add_extra_type();

}  // namespace rvvgemm::llama
