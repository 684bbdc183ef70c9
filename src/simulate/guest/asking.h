// For a program that the simulator traces: how it makes its requests.
#pragma once

#include <sys/mman.h>

#include <bit>

#include "trace/requests.h"

namespace rvvtune {

inline std::uint64_t ask(Service request, std::uint64_t first = 0, std::uint64_t second = 0,
                         std::uint64_t third = 0) {
  register std::uint64_t a0 asm("a0") = first;
  register std::uint64_t a1 asm("a1") = second;
  register std::uint64_t a2 asm("a2") = third;
  register auto a7 asm("a7") = static_cast<std::uint64_t>(request);
  asm volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
  return a0;
}

inline std::uint64_t address_of(auto* pointer) { return std::bit_cast<std::uint64_t>(pointer); }

// Zeros, on pages of their own. What is only read takes no memory, however large it is.
template <class Element>
Element* zeros(std::size_t count) {
  return static_cast<Element*>(mmap(nullptr, count * sizeof(Element) + 1,
                                    std::is_const_v<Element> ? PROT_READ : PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

// The cost of `call` is the simulation's result. As in a measured sample, the first thread has just
// read the end of the input, and for warm weights the call has just run.
void time_call(const void* input, std::size_t input_bytes, bool cold, const auto& call) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 20;
  constexpr std::size_t kLine = 64;
  ask(Service::start);
  if (!cold) {
    call();
  }
  for (std::size_t at = input_bytes > kMostBytes ? input_bytes - kMostBytes : 0; at < input_bytes;
       at += kLine) {
    static_cast<void>(static_cast<const volatile char*>(input)[at]);
  }
  ask(Service::start);
  call();
  ask(Service::stop);
}

}  // namespace rvvtune
