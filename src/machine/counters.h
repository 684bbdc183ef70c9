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
  std::string reason;  // for having no value, with the remedy
};

class Counters {
 public:
  // Each event fails alone. One that fails on any thread has no value, since a part is no sum.
  Counters(std::vector<Event> events, std::span<const pid_t> threads,
           PerfCalls& calls = linux_perf_calls());
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;
  ~Counters();

  void start();
  void stop();

  // Summed over the threads, and scaled up for the time that the kernel multiplexed them away.
  [[nodiscard]] std::vector<Count> read() const;

 private:
  struct Group {
    std::vector<int> fds;  // the leader's first
    std::vector<std::size_t> events;
  };

  void open_on(pid_t thread);
  void add_to(std::vector<Count>& counts, const Group& group) const;

  PerfCalls& calls_;
  std::vector<Event> events_;
  std::vector<std::string> failures_;  // by event
  std::vector<Group> groups_;
};

// All of the events, with no values and one reason.
std::vector<Count> no_counts(const std::string& reason);

}  // namespace rvvtune
