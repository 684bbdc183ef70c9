#include "replay/chip.h"

#include <cmath>

#include "replay/core.h"

namespace rvvtune {

void Tally::add(const Tally& other, double times) {
  for (const auto cycles : {&Tally::loop_cycles, &Tally::refill_cycles, &Tally::l2_wait_cycles,
                            &Tally::dram_wait_cycles, &Tally::store_wait_cycles}) {
    this->*cycles += times * other.*cycles;
  }
  for (const auto lines : {&LevelTraffic::accesses, &LevelTraffic::misses,
                           &LevelTraffic::prefetched, &LevelTraffic::written}) {
    l1.*lines += times * other.l1.*lines;
    l2.*lines += times * other.l2.*lines;
  }
}

Tally sum_of(const PartTallies& parts) {
  Tally sum;
  for (const Tally& part : parts) {
    sum.add(part);
  }
  return sum;
}

Chip::Chip(const ChipSpec& spec) : memory_(std::make_unique<Memory>(spec)) {
  cores_.reserve(spec.cores);
  for (std::size_t core = 0; core < spec.cores; ++core) {
    cores_.emplace_back(*memory_, core / spec.cores_per_l2);
  }
}

Chip::~Chip() = default;

std::vector<PartTallies> Chip::run(std::span<const int> cores, std::span<const Program> programs) {
  const double start = std::ranges::max_element(cores_, {}, &Core::clock)->clock();
  const auto cluster = [this](int core) {
    return static_cast<std::size_t>(core) / memory_->spec.cores_per_l2;
  };
  std::vector<Core*> running;
  for (std::size_t i = 0; i < programs.size(); ++i) {
    const auto sharers =
        std::ranges::count(cores.first(programs.size()), cluster(cores[i]), cluster);
    running.push_back(&cores_.at(static_cast<std::size_t>(cores[i])));
    running.back()->start(programs[i], start, static_cast<double>(sharers));
  }
  const std::vector<Core*> all = running;

  // The core that is furthest behind goes next, for a time that is short beside DRAM's latency.
  const double turn = running.size() == 1 ? HUGE_VAL : memory_->spec.dram_latency / 4;
  while (!running.empty()) {
    const auto behind =
        std::ranges::min_element(running, {}, [](const Core* core) { return core->clock(); });
    if (!(*behind)->run_until((*behind)->clock() + turn)) {
      running.erase(behind);
    }
  }

  // In a short stretch some cores get more of the bus than they would in the long run. So what was
  // left out is scaled from the cores of a cluster together, and each takes its share.
  std::vector<PartTallies> tallies(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (std::size_t part = 0; part < kParts; ++part) {
      Tally skipped;
      for (std::size_t other = 0; other < all.size(); ++other) {
        skipped.add(all[other]->skipped()[part],
                    cluster(cores[other]) == cluster(cores[i]) ? 1 : 0);
      }
      const double own_cycles = all[i]->skipped()[part].loop_cycles;
      tallies[i][part] = all[i]->replayed()[part];
      tallies[i][part].add(skipped, own_cycles > 0 ? own_cycles / skipped.loop_cycles : 0);
    }
  }
  return tallies;
}

}  // namespace rvvtune
