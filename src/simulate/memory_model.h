// What the caches, the memory bus and the threads add to the core's cycles. docs/simulation.md
// explains it, and every constant comes from the board's profile.
#pragma once

#include <span>

#include "machine/identity.h"
#include "simulate/census.h"

namespace rvvtune {

// Raised when the same code and profile would get other times.
inline constexpr int kModelVersion = 1;

struct WorkerLoad {
  double prepare_cycles = 0;
  double multiply_cycles = 0;
  double first_touch_cycles = 0;  // of those, the ones in which weights are first read
  Traffic traffic;
};

// Of the whole call, along its slowest worker.
struct CallCycles {
  double compute = 0;
  double memory = 0;
  double threads = 0;

  [[nodiscard]] double total() const { return compute + memory + threads; }
};

class MemoryModel {
 public:
  explicit MemoryModel(Board board);

  [[nodiscard]] CallCycles call_cycles(const Problem& problem, const rvvgemm::Plan& plan,
                                       Placement placement,
                                       std::span<const WorkerLoad> workers) const;

  [[nodiscard]] double constant(const char* name) const;

  // For `workers` placed so.
  [[nodiscard]] double dram_bytes_per_cycle(std::size_t workers, Placement placement) const;

 private:
  struct Sharing {
    double clusters;
    double workers_in_cluster;
  };
  struct Stalls {
    double cycles;
    double dram_bytes;
  };

  [[nodiscard]] Sharing sharing(std::size_t workers, Placement placement) const;
  [[nodiscard]] double miss_share(double working_set, std::size_t cache_bytes) const;
  [[nodiscard]] double wait_for(double transfer_cycles, double beside_cycles) const;
  [[nodiscard]] double prefetch_gain(const rvvgemm::Plan& plan) const;
  [[nodiscard]] Stalls stalls(const Problem& problem, const rvvgemm::Plan& plan,
                              const Sharing& shared, const WorkerLoad& worker) const;

  Board board_;
};

}  // namespace rvvtune
