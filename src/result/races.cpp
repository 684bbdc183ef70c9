#include "result/races.h"

#include "result/deployment.h"

namespace rvvtune {
namespace {

// Over a request, if we take the weight.
struct Stakes {
  const Result* any = nullptr;
  bool raced = true;
  bool verified = true;
  double gain_ns = 0;
  double decode_loss_ns = 0;
  double ggml_decode_ns = 0;
};

std::vector<Stakes> stakes_of(const std::vector<Result>& results) {
  std::map<WeightKey, Stakes> weights;
  for (const Result& result : results) {
    Stakes& stakes =
        weights.try_emplace(result.problem.weight_key(), Stakes{&result}).first->second;
    stakes.raced = stakes.raced && result.ggml && !result.point;
    stakes.verified = stakes.verified && result.verified == true;
    if (result.ggml) {
      const double gain_ns = result.calls * (result.ggml->median_ns() - result.chosen.median_ns());
      const bool decode = result.phase == "decode";
      stakes.gain_ns += gain_ns;
      stakes.decode_loss_ns -= decode ? gain_ns : 0;
      stakes.ggml_decode_ns += decode ? result.calls * result.ggml->median_ns() : 0;
    }
  }
  std::vector<Stakes> raced;
  for (const auto& [key, stakes] : weights) {
    raced.insert(raced.end(), stakes.raced ? 1 : 0, stakes);
  }
  return raced;
}

}  // namespace

std::vector<WeightRace> races_of(const std::vector<Result>& results) {
  std::vector<Stakes> all = stakes_of(results);
  // Half of what deploy would accept, which leaves the rest for the noise of its own race.
  double decode_room_ns = 0;
  for (const Stakes& stakes : all) {
    decode_room_ns += stakes.ggml_decode_ns * (1 - kLeastDecodeRatio) / 2;
  }
  // Those that gain in decode make room for the others, of which the best bargains come first.
  std::ranges::stable_sort(all, {}, [](const Stakes& stakes) {
    return stakes.decode_loss_ns / std::max(stakes.gain_ns, 1.0);
  });
  std::vector<WeightRace> races;
  for (const Stakes& stakes : all) {
    const bool take =
        stakes.verified && stakes.gain_ns > 0 && stakes.decode_loss_ns <= decode_room_ns;
    decode_room_ns -= take ? stakes.decode_loss_ns : 0;
    races.push_back({stakes.any, !take});
  }
  std::ranges::sort(races, {}, &WeightRace::any);
  return races;
}

}  // namespace rvvtune
