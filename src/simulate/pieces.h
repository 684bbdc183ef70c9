// Decides which pieces of a long stage are traced, and what the others cost.
//
// The first pieces fill the L2s, and the next ones are samples. Once every busy L2 has been filled
// that often, nothing from before can be left in it. From then on a piece costs the mean of the
// samples of its kind and cluster, and a piece of a new kind is traced until it has samples too.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "replay/core.h"

namespace rvvtune {

class Pieces {
 public:
  explicit Pieces(const ChipSpec& spec);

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
    bool settled = false;  // they have stood for a piece, and now do so in any stage
  };
  struct Worker {
    const Core* core;
    double lines_at_start;
    double sharers;
    bool busy = false;
    Samples* sampling = nullptr;
    PartTallies before_piece = {};
  };

  void end_piece(Worker& worker) const;
  [[nodiscard]] double fillings(const Worker& worker) const;

  double l2_lines_;
  std::vector<Worker> workers_;
  std::map<std::pair<const Memory::Cluster*, std::uint64_t>, Samples> samples_;
  bool skipping_ = false;
};

}  // namespace rvvtune
