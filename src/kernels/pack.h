// Lays a weight out as layout.h draws it.
#pragma once

#include <cstddef>

#include "dtype.h"
#include "target.h"

namespace rvvgemm {

Status pack(const Target& target, const Shape& shape, const Layout& layout,
            const rvvgemm_source& source, void* buffer, std::size_t bytes, Weight& weight);

}  // namespace rvvgemm
