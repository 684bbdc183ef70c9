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
  };

  explicit Memory(const ChipSpec& chip);

  ChipSpec spec;
  std::vector<Cluster> clusters;
  Link bus;
};

class Core {
 public:
  Core(Memory& memory, std::size_t cluster);

  // `sharers` cores of its cluster run, this one included.
  void start(const Program& program, double cycle, double sharers);

  // False once the program has ended.
  bool run_until(double cycle);

  [[nodiscard]] double clock() const { return clock_; }
  [[nodiscard]] const PartTallies& replayed() const { return replayed_; }

  // What the loops that were left out would come to, by those that stand for them.
  [[nodiscard]] const PartTallies& skipped() const { return skipped_; }

 private:
  // The part of a stream that is still to come.
  struct Cursor {
    Stream rest;
    Line line;
    double at;    // the share of the loop that is done when this piece is accessed
    double step;  // from one piece to the next
  };

  void book_tally();
  bool begin_loop();
  void end_loop();
  bool access(Access kind, Line line);
  void store_past_l1(Line line);
  void prefetch(Prefetcher::Run& run);
  Cache::Slot fill_l1(Line line, bool demanded, bool scattered);
  double fill_l2(Line line, bool scattered);
  void insert_in_l2(Line line, const Cache::Slot& slot);
  double send_to_bus(bool scattered);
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

  const Program* program_ = nullptr;
  Batch batch_;
  std::size_t next_loop_ = 0;
  Loop loop_{};
  std::vector<Cursor> cursors_;
  double done_ = 0;  // the share of the loop
  Tally tally_;      // of the loops since the weight or the part last changed
  PartTallies replayed_;
  PartTallies skipped_;
};

}  // namespace rvvtune
