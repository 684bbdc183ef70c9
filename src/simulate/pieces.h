// Decides which pieces of a long stage are traced, and what the others cost.
//
// Workers compete for the bus, so they all trace during a window, and all skip between windows. The
// first pieces of a window fill the L2s with what they would hold, and the rest are samples. A
// skipped piece costs the mean of the samples that had its kind, its cluster and as many other
// workers beside them. One that has none opens a window.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "replay/core.h"

namespace rvvtune {

// The length of a window, in fillings of an L2.
struct Extent {
  double to_warm;
  double to_sample;
  bool keeps_order = false;  // the simulation then lists its paths as they ran

  bool operator==(const Extent&) const = default;
};

inline constexpr Extent kQuick{1, 1};  // enough to compare configs or constants
inline constexpr Extent kThorough{4, 20};
inline constexpr Extent kWhole{HUGE_VAL, 0};
inline constexpr Extent kWholeInOrder{HUGE_VAL, 0, true};

class Pieces {
 public:
  Pieces(const ChipSpec& spec, const Extent& extent);

  // On these cores, one for each thread.
  void begin_stage(std::span<Core* const> cores);

  // Ends the thread's last piece too. It gives the cost if this one is to be left out.
  std::optional<PartTallies> begin(std::size_t thread, std::uint64_t kind);

  // The thread has reached the end of the stage.
  void leave(std::size_t thread);

 private:
  struct Samples {
    PartTallies sum;
    double count = 0;
  };
  struct Known {
    Samples warm;
    Samples cold;  // from the start of a window, which serve only for want of others
  };
  struct Worker {
    const Core* core;
    double lines_before_window = 0;
    bool has_left = false;
    Samples* sampling = nullptr;
    PartTallies before_piece = {};
  };

  void open_window();
  static void end_piece(Worker& worker);
  [[nodiscard]] double fillings(const Worker& worker) const;

  double l2_lines_;
  Extent extent_;
  std::vector<Worker> workers_;
  std::map<std::tuple<const Memory::Cluster*, std::uint64_t, std::ptrdiff_t>, Known> known_;
  bool in_window_ = true;
  bool has_skipped_ = false;
};

}  // namespace rvvtune
