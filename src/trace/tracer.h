// Runs the threads of a process, and cuts what each does into paths: runs of some dozen
// instructions that end where a loop or a call does. Few are distinct, so each is timed only once.
#pragma once

#include <deque>
#include <unordered_map>

#include "trace/hart.h"

namespace rvvtune {

using Words = std::vector<std::uint32_t>;  // instructions as they lie in memory, compressed or not

// A path, and what came just before it. The first instruction of that sets the vector type.
struct Path {
  Words before;
  Words words;
  PathCost cost;  // the tracer sets its counts and its part, and leaves its times to the caller
  std::uint64_t runs = 0;
};

// Instructions up to the next jump, system call or atomic access.
struct BasicBlock;

struct Thread {
  Thread(const Process& process, std::size_t vlen) : hart(process, vlen) {}

  void begin(const ThreadStart& start);

  struct Blocks {
    std::vector<const BasicBlock*> list;
    std::uint64_t hash = 0;
    std::uint64_t vtype = 0;  // at its start
  };

  Hart hart;
  Trace trace;  // of the last run
  Blocks path;
  Blocks last_path;
  std::size_t part = 0;
  Address part_ends_at = 0;
  bool asks = false;  // it has stopped after an `ecall`
};

class Tracer {
 public:
  explicit Tracer(const Process& process);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  // Runs the thread for a while, but not past an `ecall`, nor up to an atomic access unless that
  // comes first. So the caller decides in which order threads meet. Gives its instructions.
  std::size_t run(Thread& thread, bool traced);

  void name_routine(Address function, std::size_t part) { parts_[function] = part; }

  // All that have been traced, with the newest last.
  std::deque<Path>& paths() { return paths_; }

 private:
  BasicBlock& block_at(Address pc);
  void end_path(Thread& thread, bool traced);
  Path& add_path(const Thread& thread);

  const Process& process_;
  std::unordered_map<Address, std::unique_ptr<BasicBlock>> blocks_;
  std::unordered_map<Address, std::size_t> parts_;
  std::deque<Path> paths_;
  std::unordered_map<std::uint64_t, Path*> paths_by_hash_;
  std::array<std::pair<std::uint64_t, Path*>, 1024> recent_paths_{};  // which spares most lookups
};

}  // namespace rvvtune
