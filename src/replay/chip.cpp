#include "replay/chip.h"

namespace rvvtune {

void Tally::add(const Tally& other, double times) {
  for (const auto cycles :
       {&Tally::instructions, &Tally::vector_instructions, &Tally::hints, &Tally::pipeline_cycles,
        &Tally::path_cycles, &Tally::refill_cycles, &Tally::l2_wait_cycles,
        &Tally::dram_wait_cycles, &Tally::store_wait_cycles, &Tally::bus_lines}) {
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

void add_parts(PartTallies& parts, const PartTallies& others, double times) {
  for (std::size_t part = 0; part < kParts; ++part) {
    parts[part].add(others[part], times);
  }
}

}  // namespace rvvtune
