#include "report/shard.h"

namespace rvvtune {

std::vector<WeightJobs> Shard::part_of(const std::vector<WeightJobs>& weights) const {
  std::vector<WeightJobs> part;
  while (place_in_run(part.size()) < weights.size()) {
    part.push_back(weights[place_in_run(part.size())]);
  }
  return part;
}

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    throw InputError("--shard: \"{}\" is not I/N, such as 2/3", text);
  }
  const std::int64_t count = parse_integer("--shard's N", text.substr(slash + 1), 1, kMostShards);
  const std::int64_t index = parse_integer("--shard's I", text.substr(0, slash), 1, count);
  return {static_cast<std::size_t>(index), static_cast<std::size_t>(count), ""};
}

}  // namespace rvvtune
