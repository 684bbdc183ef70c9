// A chip as a list of classes of cores. The plan, the placement of threads and the model ask for
// classes, and never which chip this is.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/features.h"
#include "rvvgemm.h"

namespace rvvgemm {

// By default the K1's.
struct Caches {
  std::uint32_t l1d_bytes = 32 << 10;
  std::uint32_t l2_bytes = 512 << 10;
  std::uint32_t cores_per_l2 = 4;
};

// A bit for each of the first 64 CPUs, or workers.
using CpuSet = std::uint64_t;

constexpr CpuSet cpu_range(int first, int count) {
  return (count >= 64 ? ~CpuSet{0} : (CpuSet{1} << count) - 1) << first;
}

inline constexpr const char* kGeneralCores = "general";

struct CoreClass {
  const char* model = "";  // as cpuinfo.cpp names its cores
  CpuSet cpus = 0;         // in order, each caches.cores_per_l2 of them share an L2
  int vlen = 0;
  Features units = {};  // what it has beyond the features of every class
  Caches caches = {};
  std::uint32_t cores_per_unit = 1;  // neighbours that share one
  std::uint32_t speed = 100;         // on the same code, in percent
  CpuSet workers = 0;                // those that run on it, if Chip::workers_are_known

  // What --cores calls it. A thread is on a general class, unless it or an ancestor has written 0
  // to the `entry` of another. There is no way back.
  const char* kind = kGeneralCores;
  const char* entry = nullptr;

  [[nodiscard]] constexpr bool has_unit() const { return !Features().has(units); }

  // The place of its n-th CPU among those of one L2, where each thread is to get a unit to itself
  // for as long as there are any.
  [[nodiscard]] constexpr std::uint32_t place_in_l2(std::uint32_t nth) const {
    return nth % cores_per_unit * (caches.cores_per_l2 / cores_per_unit) +
           nth % caches.cores_per_l2 / cores_per_unit;
  }
};

// Of a PC, or of any chip that the table lacks, the list is empty: all its cores count as alike.
struct Chip {
  static constexpr std::size_t kMostClasses = 4;
  // The place of an empty class, for a thread that may run on several or on none.
  static constexpr std::size_t kNoClass = kMostClasses;

  std::array<CoreClass, kMostClasses + 1> classes = {};  // threads fill them in this order
  bool workers_are_known = false;  // where affinity does not tell: in a model, and in tests
  bool emulated = false;           // its units are, and so are not worth using by default

  [[nodiscard]] CpuSet cpus_with(Features units) const;
  [[nodiscard]] bool has_units() const;
  [[nodiscard]] bool has_equal_speeds() const;
  [[nodiscard]] std::size_t class_of_cpu(int cpu) const;

  // For the calling thread, as that worker. An unpinned thread can be moved at any moment, so its
  // whole affinity must lie within the class.
  [[nodiscard]] std::size_t class_of_worker(std::size_t worker) const;

  // The same chip, where worker i runs on cpus[i].
  [[nodiscard]] Chip with_workers_on(std::span<const int> cpus) const;

  // The CPU for a worker, among the classes of that VLEN; -1 if there are none.
  [[nodiscard]] int placed_cpu(int vlen, rvvgemm_placement placement, int worker) const;

  // Without a tuning. Cores that share a unit share their L2's path for loads too, so few threads
  // are better spread over the L2s.
  [[nodiscard]] rvvgemm_placement usual_placement(int vlen) const;
};

std::span<const Chip> known_chips();

// The first that has cores of this VLEN, with a worker on each of those, for an emulator to stand
// in for. It has no classes if there is none.
Chip emulated_chip(int vlen);

}  // namespace rvvgemm
