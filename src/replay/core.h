// One in-order core with its L1 and its prefetcher, and the memory that all cores share.
#pragma once

#include "replay/chip.h"
#include "replay/link.h"
#include "replay/prefetcher.h"

namespace rvvtune {

struct Memory {
  struct Cluster {
    Cache l2;
    Link to_dram;
    double lines_read = 0;  // from DRAM
  };

  explicit Memory(const ChipSpec& chip);

  ChipSpec spec;
  std::vector<Cluster> clusters;
  Link bus;
};

class Core {
 public:
  Core(Memory& memory, std::size_t cluster);

  // As after a barrier, with nothing booked. `sharers` cores of its cluster run, this one included.
  void start(double cycle, double sharers);

  // It keeps the reference until it is idle again.
  void take(const Trace& trace);

  void run_until(double cycle);

  [[nodiscard]] bool is_idle() const { return trace_ == nullptr; }

  // Books work that is not replayed, and lets its time pass. Its traffic loads the bus until
  // end_skip(), which is due once the other cores have caught up.
  void skip(const PartTallies& work);
  void end_skip();

  [[nodiscard]] double clock() const { return clock_; }
  [[nodiscard]] const PartTallies& tallies() const { return tallies_; }
  [[nodiscard]] const Memory::Cluster& cluster() const { return cluster_; }

 private:
  void work_until(double instruction, const PathCost& path);
  bool access(Access kind, Line line);
  void store_past_l1(Line line);
  void prefetch(Prefetcher::Run& run);
  Cache::Slot fill_l1(Line line, bool demanded, double bus_cost);
  double fill_l2(Line line, double bus_cost);
  void insert_in_l2(Line line, const Cache::Slot& slot);
  double send_to_bus(double bus_cost);
  void share_bus(double change);
  void own(Line line);
  void wait_for(const Cache::Slot& slot);
  void wait_for_misses(std::size_t left);

  Memory& memory_;
  const ChipSpec& spec_;
  Memory::Cluster& cluster_;
  Cache l1_;
  Prefetcher prefetcher_;
  Line l1_ahead_;
  Line l2_ahead_;
  std::uint32_t lost_below_;
  Link from_l2_;
  Link to_l2_;
  std::vector<Cache::Slot> misses_;  // in flight, the oldest first
  double hints_ = 0;                 // prefetch hints that are due to be followed
  double clock_ = 0;
  double skipped_rate_ = 0;  // of lines on the bus
  Line last_refill_ = 0;     // by the prefetcher

  const Trace* trace_ = nullptr;
  std::size_t step_ = 0;
  std::size_t next_access_ = 0;
  double done_ = 0;        // instructions of the step
  double since_miss_ = 0;  // instructions
  PartTallies tallies_;
  Tally* tally_ = nullptr;  // of the step's part
};

}  // namespace rvvtune
