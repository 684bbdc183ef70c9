#include "ggml/residence.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <limits>

#include "adapter/say.h"

namespace rvvgemm::llama {
namespace {

// Dropping the pages of a private mapping would lose what was written to them.
bool lies_in_shared_file(std::uintptr_t first, std::uintptr_t end) {
  std::ifstream maps("/proc/self/maps");
  std::uintptr_t from = 0;
  std::uintptr_t to = 0;
  char dash = 0;
  // Locking a part of a mapping splits it.
  for (std::string access; first < end && maps >> std::hex >> from >> dash >> to >> access;) {
    first = from <= first && first < to && access == "r--s" ? to : first;
    maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return first >= end;
}

}  // namespace

bool release_if_mapped(std::span<const std::byte> bytes) {
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
  const std::uintptr_t first = (address + page - 1) / page * page;
  const std::uintptr_t end = (address + bytes.size()) / page * page;
  if (first >= end || !lies_in_shared_file(first, end)) {
    return false;
  }
  auto* const pages = const_cast<std::byte*>(bytes.data()) + (first - address);
  munlock(pages, end - first);
  // A fault maps up to 2 MiB of a file, but only within one mapping. Other advice makes these pages
  // a mapping of their own, so that a read beside them does not bring them back.
  madvise(pages, end - first, MADV_RANDOM);
  madvise(pages, end - first, MADV_DONTNEED);
  return true;
}

// A library may lock a page or two for its keys.
bool engine_locks_memory() {
  constexpr std::size_t kLeastKib = 64;
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmLck:";) {
  }
  std::size_t kib = 0;
  return status >> kib && kib >= kLeastKib;
}

void lock_in_memory(std::span<const std::byte> bytes) {
  if (mlock(bytes.data(), bytes.size()) != 0) {
    adapter::say("the packed weights could not be locked in memory: ", std::strerror(errno),
                 "; raise ulimit -l");
  }
}

}  // namespace rvvgemm::llama
