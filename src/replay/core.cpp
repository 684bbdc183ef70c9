#include "replay/core.h"

#include <cmath>

namespace rvvtune {
namespace {

using rvvgemm::kCacheLine;

// A lone stream is measured at `rate`, so the prefetcher must keep this many lines on their way.
Line lines_ahead(double latency, double rate) {
  constexpr double kMostLines = 256;
  return static_cast<Line>(std::min(std::ceil(latency * rate / kCacheLine) + 1, kMostLines));
}

}  // namespace

Memory::Memory(const ChipSpec& chip)
    : spec(chip),
      clusters(rvvgemm::ceil_div(chip.cores, chip.cores_per_l2),
               {Cache(chip.l2_bytes, chip.l2_ways, Cache::Policy::l2, chip.eviction_seed),
                Link(chip.dram_cluster_rate * chip.sustained_dram_share)}),
      bus(chip.dram_rate * chip.sustained_dram_share) {}

Core::Core(Memory& memory, std::size_t cluster)
    : memory_(memory),
      spec_(memory.spec),
      cluster_(memory.clusters[cluster]),
      l1_(spec_.l1_bytes, spec_.l1_ways, Cache::Policy::l1),
      prefetcher_(spec_.prefetcher_streams, spec_.lines_before_prefetcher,
                  spec_.longest_stride_lines),
      l1_ahead_(lines_ahead(spec_.l2_latency, spec_.l2_rate)),
      l2_ahead_(lines_ahead(spec_.dram_latency, spec_.dram_cluster_rate)),
      lost_below_(static_cast<std::uint32_t>(spec_.lost_prefetch_share * UINT32_MAX)),
      from_l2_(spec_.l2_rate),
      to_l2_(spec_.l2_rate) {}

void Core::start(double cycle, double sharers) {
  clock_ = cycle;
  from_l2_ = to_l2_ = Link(std::min(spec_.l2_rate, spec_.l2_cluster_rate / sharers));
  tallies_ = {};
}

void Core::take(const Trace& trace) {
  trace_ = &trace;
  step_ = next_access_ = 0;
}

void Core::skip(const PartTallies& work) {
  add_parts(tallies_, work);
  const Tally all = sum_of(work);
  clock_ += all.cycles();
  skipped_rate_ = all.bus_lines / std::max(1.0, all.cycles());
  share_bus(1);
}

void Core::end_skip() { share_bus(-1); }

void Core::share_bus(double change) {
  cluster_.to_dram.share_with(skipped_rate_, change);
  memory_.bus.share_with(skipped_rate_, change);
}

// A core goes on for a few instructions after a miss, which may miss too, and then needs the line.
void Core::work_until(double instruction, const PathCost& path) {
  constexpr double kPastAMiss = 8;
  const double instructions = instruction - std::exchange(done_, instruction);
  since_miss_ += instructions;
  if (since_miss_ > kPastAMiss) {
    wait_for_misses(0);
  }
  const double cycles = instructions * path.cycles / path.instructions;
  for (Cache::Slot& miss : misses_) {
    miss.ready += cycles;
  }
  clock_ += cycles;
}

[[gnu::flatten]] void Core::run_until(double cycle) {
  while (clock_ < cycle) {
    if (step_ == trace_->steps.size()) {
      wait_for_misses(0);
      trace_ = nullptr;
      return;
    }
    const auto& [path, accesses_end] = trace_->steps[step_];
    tally_ = &tallies_[path->part];
    if (next_access_ == accesses_end) {
      work_until(path->instructions, *path);
      tally_->instructions += path->instructions;
      tally_->vector_instructions += path->vector_instructions;
      tally_->pipeline_cycles += path->pipeline_cycles;
      tally_->path_cycles += path->cycles;
      done_ = 0;
      ++step_;
      continue;
    }
    const LineAccess& next = trace_->accesses[next_access_];
    if (next.instruction > done_) {
      work_until(next.instruction, *path);
    }
    if (clock_ < cycle && access(next.access, next.line)) {
      ++next_access_;
    }
  }
}

// False if the core had to wait first. Other cores then catch up before it tries again.
bool Core::access(Access kind, Line line) {
  Cache::Slot* const found = l1_.find(line);
  if (kind == Access::prefetch) {
    ++tally_->hints;
    hints_ += spec_.software_prefetch_share;
    const bool heeded = hints_ >= 1;
    hints_ -= heeded ? 1 : 0;
    if (heeded && found == nullptr) {
      fill_l1(line, false, 1);
    }
    return true;
  }
  // Only another miss can go ahead of those in flight.
  const bool misses = found == nullptr && kind != Access::store;
  if (const std::size_t left = misses ? spec_.misses_in_flight - 1 : 0; misses_.size() > left) {
    wait_for_misses(left);
    return false;
  }
  ++tally_->l1.accesses;
  if (found == nullptr && kind == Access::store) {
    store_past_l1(line);
    return true;
  }
  Prefetcher::Run* const run = kind == Access::store ? nullptr : prefetcher_.note(line, misses);
  if (misses) {
    since_miss_ = 0;
    misses_.push_back(fill_l1(line, true, run == nullptr ? spec_.scattered_line_cost : 1));
  }
  const Cache::Slot awaited = misses ? Cache::Slot() : *found;  // prefetching may evict it
  if (kind != Access::load && !std::exchange(l1_.find(line)->dirty, true)) {
    own(line);
  }
  if (run != nullptr) {
    prefetch(*run);
  }
  wait_for(awaited);
  return true;
}

// A unit-stride store that misses allocates nothing. The core goes on, unless more is queued before
// the store than one latency's worth.
void Core::store_past_l1(Line line) {
  own(line);
  ++tally_->l1.written;
  ++tally_->l2.accesses;
  double wait = to_l2_.send(clock_) - spec_.l2_latency;
  if (Cache::Slot* const slot = cluster_.l2.find(line)) {
    slot->dirty = true;
  } else {
    ++tally_->l2.written;
    wait = std::max(wait, send_to_bus(1) - spec_.dram_latency);
  }
  clock_ += std::max(0.0, wait);
  tally_->store_wait_cycles += std::max(0.0, wait);
}

// The prefetcher draws further ahead with each line, so a short run wastes little. It follows a
// lone stream perfectly, but where other loads come between a stream's lines, it loses some. Which
// ones is a fixed function of the line, and so the same at both levels.
//
// L2 sees a core's refills as one sequence. One that is a page or more from the last breaks that,
// even if it hits, and the line that it brings from DRAM then takes the bus for longer.
void Core::prefetch(Prefetcher::Run& run) {
  double bus_cost = 1;
  const auto wanted = [&](Line line) {
    return (!run.interleaved || scrambled(line) >= lost_below_) && l1_.find(line) == nullptr;
  };
  while (run.in_l1 < l1_ahead_) {
    if (const Line line = run.last + ++run.in_l1 * run.stride; wanted(line)) {
      const Line step = line - std::exchange(last_refill_, line);
      bus_cost = std::min(step, -step) < kPageLines ? 1 : spec_.interleaved_line_cost;
      fill_l1(line, false, bus_cost);
    }
  }
  const auto followed = static_cast<Line>(run.length - spec_.lines_before_prefetcher + 1);
  while (run.in_l2 < std::min(l2_ahead_, followed * l1_ahead_)) {
    const Line line = run.last + ++run.in_l2 * run.stride;
    if (wanted(line) && cluster_.l2.find(line) == nullptr) {
      ++tally_->l2.prefetched;
      fill_l2(line, bus_cost);
    }
  }
}

Cache::Slot Core::fill_l1(Line line, bool demanded, double bus_cost) {
  ++(demanded ? tally_->l1.misses : tally_->l1.prefetched);
  ++tally_->l2.accesses;
  const Cache::Slot* const in_l2 = cluster_.l2.find(line);
  if (in_l2 == nullptr) {
    ++(demanded ? tally_->l2.misses : tally_->l2.prefetched);
  }
  const double arrives = in_l2 != nullptr ? in_l2->ready : fill_l2(line, bus_cost);
  const double sent = clock_ + from_l2_.send(clock_);
  const Cache::Slot slot{std::max(arrives, sent) + spec_.l2_latency, false, arrives > sent};
  if (const Cache::Victim victim = l1_.insert(line, slot); victim.dirty) {
    ++tally_->l1.written;
    ++tally_->l2.accesses;
    if (Cache::Slot* const below = cluster_.l2.find(victim.line)) {
      below->dirty = true;
    } else {
      insert_in_l2(victim.line, {.dirty = true});
    }
  }
  clock_ += spec_.refill_cycles;
  tally_->refill_cycles += spec_.refill_cycles;
  return slot;
}

// Gives the cycle at which the line is in L2.
double Core::fill_l2(Line line, double bus_cost) {
  const double ready = clock_ + send_to_bus(bus_cost) + spec_.dram_latency - spec_.l2_latency;
  ++cluster_.lines_read;
  insert_in_l2(line, {.ready = ready});
  return ready;
}

void Core::insert_in_l2(Line line, const Cache::Slot& slot) {
  if (cluster_.l2.insert(line, slot).dirty) {
    ++tally_->l2.written;
    send_to_bus(spec_.scattered_line_cost);
  }
}

// DRAM is slower at lines that come in no order, as evictions and misses outside any stream do. So
// a line counts as `bus_cost` lines of a stream.
double Core::send_to_bus(double bus_cost) {
  tally_->bus_lines += bus_cost;
  return std::max(cluster_.to_dram.send(clock_, bus_cost), memory_.bus.send(clock_, bus_cost));
}

// The other clusters lose their copies of a line that this core writes, and read it from DRAM next.
void Core::own(Line line) {
  for (Memory::Cluster& other : memory_.clusters) {
    if (&other != &cluster_) {
      other.l2.drop(line);
    }
  }
}

void Core::wait_for(const Cache::Slot& slot) {
  if (slot.ready > clock_) {
    (slot.from_dram ? tally_->dram_wait_cycles : tally_->l2_wait_cycles) += slot.ready - clock_;
    clock_ = slot.ready;
  }
}

void Core::wait_for_misses(std::size_t left) {
  while (misses_.size() > left) {
    wait_for(misses_.front());
    misses_.erase(misses_.begin());
  }
}

}  // namespace rvvtune
