// The caches, and which cores share them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "machine/board.h"

namespace rvvtune {

// Which cores a few threads get: those of one L2 first, or one of each L2 in turn.
enum class Placement : std::uint8_t { compact, spread };

struct Topology {
  std::size_t l1d_bytes = 0;  // 0 where unknown
  std::size_t l2_bytes = 0;
  std::size_t last_level_bytes = 0;        // of all its instances together
  std::vector<std::vector<int>> clusters;  // the allowed CPUs, by the L2 that they share
  std::size_t l1d_ways = 0;
  std::size_t l2_ways = 0;

  // Threads then fill the classes in the chip's order, as in the library's placement.
  void order_by_class(const rvvgemm::Chip& chip);

  [[nodiscard]] std::vector<int> order(Placement placement) const;
  [[nodiscard]] bool placement_matters(int threads) const;
};

// The CPUs that the process was allowed when this was first called, before any pinning.
const std::vector<int>& allowed_cpus();

// `root` holds sys/. A board's profile stands in for a kernel that lists no caches.
Topology read_topology(const std::filesystem::path& root, const std::vector<int>& cpus,
                       const std::optional<Board>& board);

Topology topology_of(const Board& board, const std::vector<int>& cpus);

}  // namespace rvvtune
