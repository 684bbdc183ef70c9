// Counts events on a set of threads, between start() and stop() only.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "machine/events.h"
#include "machine/perf_calls.h"

namespace rvvtune {

struct Count {
  std::string name;
  std::optional<double> value;
  std::string reason;     // for having no value, with the remedy
  std::string note = {};  // what a reader of the value must know
};

class Counters {
 public:
  // The first of `threads` is the caller. Each event fails alone. One that fails on any thread has
  // no value, since a part is no sum.
  Counters(std::vector<Event> events, std::span<const pid_t> threads,
           PerfCalls& calls = linux_perf_calls());
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;
  ~Counters();

  [[nodiscard]] bool any_open() const { return !groups_.empty(); }

  // Each thread calls these for itself, with its place in `threads`, so that its waiting for the
  // others is not counted.
  void start(std::size_t thread);
  void stop(std::size_t thread);

  // Summed over the threads, and scaled up for the time that the kernel multiplexed them away.
  [[nodiscard]] std::vector<Count> read() const;

 private:
  using Members = std::vector<std::size_t>;  // places in events_

  struct Group {
    std::size_t thread = 0;
    std::vector<int> fds;  // the leader's first
    Members events;
  };

  int open_event(std::size_t event, pid_t thread, int leader);
  Group open_group(const Members& members, pid_t thread, int& error);
  void close_group(const Group& group);
  [[nodiscard]] std::optional<std::vector<double>> read_group(const Group& group) const;
  int try_out(const Members& members, pid_t caller);
  std::vector<Members> groups_that_count(pid_t caller);

  PerfCalls& calls_;
  std::vector<Event> events_;
  std::vector<std::string> failures_;  // by event
  std::vector<Group> groups_;
};

// All of the events, with no values and one reason.
std::vector<Count> no_counts(const std::string& reason);

}  // namespace rvvtune
