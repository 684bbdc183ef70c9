// Reads the sizes of the caches from sysfs, without allocating.
#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cstdio>
#include <cstdlib>

#include "cpu/cpuinfo.h"

namespace rvvgemm {

std::optional<Caches> read_caches(const char* folder) {
  Caches caches{0, 0, 0};
  for (int index = 0; index < 4; ++index) {  // L1 for data and for instructions, L2 and L3
    const auto text_of = [&](const char* name) {
      std::array<char, 512> path{};
      std::array<char, 512> text{};
      static_cast<void>(
          std::snprintf(path.data(), path.size(), "%s/index%d/%s", folder, index, name));
      if (const int file = open(path.data(), O_RDONLY | O_CLOEXEC); file >= 0) {
        [[maybe_unused]] const ssize_t length = read(file, text.data(), text.size() - 1);
        close(file);
      }
      return text;
    };
    const auto bytes =
        static_cast<std::uint32_t>(std::strtoul(text_of("size").data(), nullptr, 10) << 10);
    const char level = text_of("type")[0] == 'I' ? '0' : text_of("level")[0];
    if (level == '1') {
      caches.l1d_bytes = bytes;
    } else if (level == '2') {
      caches.l2_bytes = bytes;
      for (const char digit : text_of("shared_cpu_map")) {  // such as "00,0000000f"
        caches.cores_per_l2 += static_cast<std::uint32_t>(
            std::popcount(std::strtoul(std::array{digit, '\0'}.data(), nullptr, 16)));
      }
    }
  }
  const bool whole = caches.l1d_bytes != 0 && caches.l2_bytes != 0 && caches.cores_per_l2 != 0;
  return whole ? std::optional(caches) : std::nullopt;
}

}  // namespace rvvgemm
