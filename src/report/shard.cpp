#include "report/shard.h"

#include <functional>

#include "input/error.h"
#include "input/words.h"

namespace rvvtune {
namespace {

constexpr std::int64_t kMostShards = 1000;

}  // namespace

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

// The hash may differ between builds, whose reports are never merged.
Json shard_json(const Shard& shard, const Json& run) {
  return {{"index", shard.index},
          {"count", shard.count},
          {"run", fmt::format("{:016x}", std::hash<std::string>()(json_text(run, -1)))}};
}

Shard read_shard(const Field& field) {
  const std::int64_t count = field["count"].integer(1, kMostShards);
  return {static_cast<std::size_t>(field["index"].integer(1, count)),
          static_cast<std::size_t>(count), field["run"].text()};
}

}  // namespace rvvtune
