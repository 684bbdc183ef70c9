#include "replay/core.h"

#include <cmath>

namespace rvvtune {
namespace {

using rvvgemm::kCacheLine;

Line line_of(std::uintptr_t address) { return static_cast<Line>(address / kCacheLine); }

// A lone stream is measured at `rate`, so the prefetcher must keep this many lines on their way.
Line lines_ahead(double latency, double rate) {
  constexpr double kMostLines = 256;
  return static_cast<Line>(std::min(std::ceil(latency * rate / kCacheLine) + 1, kMostLines));
}

// Pieces with less than a line between them become one piece for each line that they span.
Stream by_lines(const Stream& stream) {
  if (stream.pieces > 1 && stream.stride >= stream.bytes + kCacheLine) {
    return stream;
  }
  const std::uintptr_t last = stream.start + (stream.pieces - 1) * stream.stride + stream.bytes - 1;
  return {stream.access, stream.start, 1, last / kCacheLine - stream.start / kCacheLine + 1,
          kCacheLine};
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

void Core::start(const Program& program, double cycle, double sharers) {
  program_ = &program;
  clock_ = cycle;
  from_l2_ = to_l2_ = Link(std::min(spec_.l2_rate, spec_.l2_cluster_rate / sharers));
  batch_ = {};
  next_loop_ = 0;
  replayed_ = skipped_ = {};
}

void Core::book_tally() {
  replayed_.at(loop_.part).add(tally_);
  skipped_.at(loop_.part).add(std::exchange(tally_, {}), loop_.weight - 1);
}

[[gnu::noinline]] bool Core::begin_loop() {
  while (next_loop_ == batch_.loops.size()) {
    batch_.loops.clear();
    batch_.streams.clear();
    next_loop_ = 0;
    if (!(*program_)(batch_)) {
      book_tally();
      return false;
    }
  }
  const std::size_t first = next_loop_ == 0 ? 0 : loop_.streams_end;
  if (const Loop& next = batch_.loops[next_loop_];
      next.weight != loop_.weight || next.part != loop_.part) {
    book_tally();
  }
  loop_ = batch_.loops[next_loop_++];
  done_ = 0;
  for (std::size_t i = first; i < loop_.streams_end; ++i) {
    if (batch_.streams[i].bytes != 0 && batch_.streams[i].pieces != 0) {
      const Stream stream = by_lines(batch_.streams[i]);
      const double step = 1 / static_cast<double>(stream.pieces);
      // A piece is read before the work on it, and written after.
      const bool writes = stream.access == Access::store || stream.access == Access::strided_store;
      cursors_.push_back({stream, line_of(stream.start), writes ? step : 0, step});
    }
  }
  if (cursors_.empty()) {
    end_loop();
  }
  return true;
}

void Core::end_loop() {
  wait_for_misses(0);
  clock_ += (1 - done_) * loop_.cycles;
  tally_.loop_cycles += loop_.cycles;
}

[[gnu::flatten]] bool Core::run_until(double cycle) {
  while (clock_ < cycle) {
    if (cursors_.empty()) {
      if (!begin_loop()) {
        return false;
      }
      continue;
    }
    const auto cursor = std::ranges::min_element(cursors_, {}, &Cursor::at);
    if (cursor->at > done_) {
      // The work needs the lines that are missing, so none of it hides under the wait for them.
      const double work = (cursor->at - done_) * loop_.cycles;
      for (Cache::Slot& miss : misses_) {
        miss.ready += work;
      }
      clock_ += work;
      done_ = cursor->at;
      if (clock_ >= cycle) {
        break;
      }
    }
    Stream& rest = cursor->rest;
    if (!access(rest.access, cursor->line)) {
      continue;
    }
    if (cursor->line++ != line_of(rest.start + rest.bytes - 1)) {
      continue;
    }
    rest.start += rest.stride;
    cursor->line = line_of(rest.start);
    cursor->at += cursor->step;
    if (--rest.pieces == 0) {
      cursors_.erase(cursor);
      if (cursors_.empty()) {
        end_loop();
      }
    }
  }
  return true;
}

// False if the core had to wait first. Other cores then catch up before it tries again.
bool Core::access(Access kind, Line line) {
  Cache::Slot* const found = l1_.find(line);
  if (kind == Access::prefetch) {
    hints_ += spec_.software_prefetch_share;
    const bool heeded = hints_ >= 1;
    hints_ -= heeded ? 1 : 0;
    if (heeded && found == nullptr) {
      fill_l1(line, false, false);
    }
    return true;
  }
  // Only another miss can go ahead of those in flight.
  const bool misses = found == nullptr && kind != Access::store;
  if (const std::size_t left = misses ? spec_.misses_in_flight - 1 : 0; misses_.size() > left) {
    wait_for_misses(left);
    return false;
  }
  ++tally_.l1.accesses;
  if (found == nullptr && kind == Access::store) {
    store_past_l1(line);
    return true;
  }
  Prefetcher::Run* const run = kind == Access::store ? nullptr : prefetcher_.note(line, misses);
  if (misses) {
    misses_.push_back(fill_l1(line, true, run == nullptr));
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
  ++tally_.l1.written;
  ++tally_.l2.accesses;
  double wait = to_l2_.send(clock_) - spec_.l2_latency;
  if (Cache::Slot* const slot = cluster_.l2.find(line)) {
    slot->dirty = true;
  } else {
    ++tally_.l2.written;
    wait = std::max(wait, send_to_bus(false) - spec_.dram_latency);
  }
  clock_ += std::max(0.0, wait);
  tally_.store_wait_cycles += std::max(0.0, wait);
}

// The prefetcher draws further ahead with each line, so a short run wastes little. It follows a
// lone stream perfectly, but where other loads come between a stream's lines, it loses some. Which
// ones is a fixed function of the line, and so the same at both levels.
void Core::prefetch(Prefetcher::Run& run) {
  const auto wanted = [&](Line line) {
    return (!run.interleaved || scrambled(line) >= lost_below_) && l1_.find(line) == nullptr;
  };
  while (run.in_l1 < l1_ahead_) {
    if (const Line line = run.last + ++run.in_l1 * run.stride; wanted(line)) {
      fill_l1(line, false, false);
    }
  }
  const auto followed = static_cast<Line>(run.length - spec_.lines_before_prefetcher + 1);
  while (run.in_l2 < std::min(l2_ahead_, followed * l1_ahead_)) {
    const Line line = run.last + ++run.in_l2 * run.stride;
    if (wanted(line) && cluster_.l2.find(line) == nullptr) {
      ++tally_.l2.prefetched;
      fill_l2(line, false);
    }
  }
}

Cache::Slot Core::fill_l1(Line line, bool demanded, bool scattered) {
  ++(demanded ? tally_.l1.misses : tally_.l1.prefetched);
  ++tally_.l2.accesses;
  const Cache::Slot* const in_l2 = cluster_.l2.find(line);
  if (in_l2 == nullptr) {
    ++(demanded ? tally_.l2.misses : tally_.l2.prefetched);
  }
  const double arrives = in_l2 != nullptr ? in_l2->ready : fill_l2(line, scattered);
  const double sent = clock_ + from_l2_.send(clock_);
  const Cache::Slot slot{std::max(arrives, sent) + spec_.l2_latency, false, arrives > sent};
  if (const Cache::Victim victim = l1_.insert(line, slot); victim.dirty) {
    ++tally_.l1.written;
    ++tally_.l2.accesses;
    if (Cache::Slot* const below = cluster_.l2.find(victim.line)) {
      below->dirty = true;
    } else {
      insert_in_l2(victim.line, {.dirty = true});
    }
  }
  clock_ += spec_.refill_cycles;
  tally_.refill_cycles += spec_.refill_cycles;
  return slot;
}

// Gives the cycle at which the line is in L2.
double Core::fill_l2(Line line, bool scattered) {
  const double ready = clock_ + send_to_bus(scattered) + spec_.dram_latency - spec_.l2_latency;
  insert_in_l2(line, {.ready = ready});
  return ready;
}

void Core::insert_in_l2(Line line, const Cache::Slot& slot) {
  if (cluster_.l2.insert(line, slot).dirty) {
    ++tally_.l2.written;
    send_to_bus(true);
  }
}

// DRAM is slower at lines that come in no order, as evictions and misses outside any stream do.
double Core::send_to_bus(bool scattered) {
  const double cost = scattered ? spec_.scattered_line_cost : 1;
  return std::max(cluster_.to_dram.send(clock_, cost), memory_.bus.send(clock_, cost));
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
    (slot.from_dram ? tally_.dram_wait_cycles : tally_.l2_wait_cycles) += slot.ready - clock_;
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
