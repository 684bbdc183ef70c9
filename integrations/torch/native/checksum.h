// Shows whether a tensor has changed, at about the speed of reading it.
#pragma once

#include <rvvgemm/sglang.h>

#include <cstdint>

namespace rvvgemm::torch {

// `tensor` is contiguous. A change within one 8-byte word always changes the result.
std::uint64_t checksum(const sglang::Tensor& tensor);

}  // namespace rvvgemm::torch
