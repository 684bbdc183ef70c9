// Memory straight from the kernel: aligned, and a new allocation each time, where malloc would hand
// back the last one.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <span>

namespace rvvtune {

inline constexpr std::size_t kPage = 4096;

class Pages {
 public:
  // They are all mapped at once, so no timed call faults on them.
  explicit Pages(std::size_t bytes) : memory_(map(bytes + 1), Unmap{bytes + 1}) {}

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return memory_.get_deleter().bytes - 1; }
  [[nodiscard]] std::span<std::byte> span() const { return {data(), size()}; }

  // A hypervisor may keep equal pages as one, which a cache would then hold.
  void make_distinct() const {
    for (std::size_t offset = 0; offset + kPage <= size(); offset += kPage) {
      std::memcpy(data() + offset, &offset, sizeof offset);
    }
  }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(std::byte* memory) const { munmap(memory, bytes); }
  };

  static std::byte* map(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (memory == MAP_FAILED) {
      throw std::bad_alloc();
    }
    return static_cast<std::byte*>(memory);
  }

  std::unique_ptr<std::byte, Unmap> memory_;
};

}  // namespace rvvtune
