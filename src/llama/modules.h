// The two shared objects that are compiled against the sources of the user's ggml.
#pragma once

#include "llama/installation.h"
#include "userkernel/kit.h"

namespace rvvtune {

// Both throw InputError, with the compiler's first error, if the sources do not suit.
void build_peer(const Kit& kit, const Installation& llama, const std::filesystem::path& file);

// It will join only an engine that reports `commit`.
void build_back_end(const Kit& kit, const Installation& llama, const std::string& commit,
                    const std::filesystem::path& file);

}  // namespace rvvtune
