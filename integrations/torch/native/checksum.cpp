#include "torch/native/checksum.h"

#include <cstring>

namespace rvvgemm::torch {
namespace {

// SplitMix64's output function. It is a bijection, and the index tells words that have moved.
std::uint64_t mixed(std::uint64_t word, std::size_t index) {
  word += index * 0x9e3779b97f4a7c15U;
  word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9U;
  word = (word ^ (word >> 27U)) * 0x94d049bb133111ebU;
  return word ^ (word >> 31U);
}

}  // namespace

std::uint64_t checksum(const sglang::Tensor& tensor) {
  constexpr std::size_t kWordBytes = sizeof(std::uint64_t);
  const std::byte* const bytes = tensor.data<std::byte>();
  const std::size_t words = tensor.nbytes() / kWordBytes;
  std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (std::size_t index = 0; index < words; ++index) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + index * kWordBytes, kWordBytes);
    sum += mixed(word, index);
  }
  for (std::size_t index = words * kWordBytes; index < tensor.nbytes(); ++index) {
    sum += mixed(std::to_integer<std::uint64_t>(bytes[index]), index);
  }
  return sum;
}

}  // namespace rvvgemm::torch
