// A share of a tuning run. Weights are dealt out in turn, so each is tuned whole on one machine.
#pragma once

#include "workload/selection.h"

namespace rvvtune {

inline constexpr std::int64_t kMostShards = 1000;

struct Shard {
  std::size_t index = 1;  // from 1
  std::size_t count = 1;
  std::string run;  // its run_id, once it is in a report

  // Empty if there are more shards than weights, and this is one of the last.
  [[nodiscard]] std::vector<WeightJobs> part_of(const std::vector<WeightJobs>& weights) const;

  // The place among all the run's weights of this shard's `nth`. Both count from 0.
  [[nodiscard]] std::size_t place_in_run(std::size_t nth) const { return nth * count + index - 1; }
};

// Such as "2/3".
Shard parse_shard(std::string_view text);

template <class Io>
void fields(Io& io, Shard& shard) {
  if constexpr (Io::kReads) {
    static_cast<void>(io.field["index"].integer(1, io.field["count"].integer(1, kMostShards)));
  }
  io("index", shard.index);
  io("count", shard.count);
  io.required("run", shard.run);
}

}  // namespace rvvtune
