#include "machine/counters.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace rvvtune {
namespace {

perf_event_attr attributes_of(const EventCode& code, bool in_kernel, bool leader) {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = code.type;
  attr.config = code.config;
  attr.read_format =
      PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attr.disabled = leader;  // the others count whenever their leader does
  attr.exclude_kernel = !in_kernel;
  attr.exclude_hv = !in_kernel;
  return attr;
}

}  // namespace

Counters::Counters(std::vector<Event> events, std::span<const pid_t> threads, PerfCalls& calls)
    : calls_(calls), events_(std::move(events)), failures_(events_.size()) {
  for (const pid_t thread : threads) {
    open_on(thread);
  }
}

Counters::~Counters() {
  for (const Group& group : groups_) {
    for (const int fd : group.fds) {
      calls_.close(fd);
    }
  }
}

void Counters::open_on(pid_t thread) {
  std::map<int, std::size_t> opened;  // an event's group, to its place in groups_
  for (std::size_t i = 0; i < events_.size(); ++i) {
    const Event& event = events_[i];
    if (!event.code) {
      failures_[i] =
          "no code for this event is known on this core: add its raw code to a profile in "
          "configs/boards";
      continue;
    }
    if (const auto group = opened.find(event.group); group != opened.end()) {
      Group& others = groups_[group->second];
      const int fd =
          calls_.open(attributes_of(*event.code, event.in_kernel, false), thread, others.fds[0]);
      if (fd >= 0) {
        others.fds.push_back(fd);
        others.events.push_back(i);
        continue;
      }
    }
    // The first of its group, or one that the PMU has no room for beside the others.
    const int fd = calls_.open(attributes_of(*event.code, event.in_kernel, true), thread, -1);
    if (fd < 0) {
      failures_[i] = explain_open_error(event, -fd);
      continue;
    }
    opened[event.group] = groups_.size();
    groups_.push_back({{fd}, {i}});
  }
}

// The caller's own groups come first, so they start last and stop first, and count few of these
// calls.
void Counters::start() {
  for (std::size_t i = groups_.size(); i-- > 0;) {
    calls_.ioctl(groups_[i].fds[0], PERF_EVENT_IOC_ENABLE, 0);
  }
}

void Counters::stop() {
  for (const Group& group : groups_) {
    calls_.ioctl(group.fds[0], PERF_EVENT_IOC_DISABLE, 0);
  }
}

void Counters::add_to(std::vector<Count>& counts, const Group& group) const {
  constexpr std::size_t kHeader = 3;  // the number of values, the time enabled, the time running
  std::vector<std::uint64_t> words(kHeader + group.events.size());
  const std::size_t bytes = words.size() * sizeof words[0];
  const bool whole = calls_.read(group.fds[0], words.data(), bytes) == static_cast<long>(bytes);
  const auto enabled = static_cast<double>(words[1]);
  const auto running = static_cast<double>(words[2]);
  for (std::size_t i = 0; i < group.events.size(); ++i) {
    Count& count = counts[group.events[i]];
    if (!whole || (running == 0 && enabled > 0)) {
      count.reason =
          "the kernel never gave it a counter: stop other profilers, or run sudo sysctl "
          "kernel.nmi_watchdog=0";
    } else if (running > 0) {
      count.value =
          count.value.value_or(0) + static_cast<double>(words[kHeader + i]) * enabled / running;
    }
  }
}

std::vector<Count> Counters::read() const {
  std::vector<Count> counts;
  counts.reserve(events_.size());
  for (std::size_t i = 0; i < events_.size(); ++i) {
    counts.push_back({events_[i].name, std::nullopt, failures_[i]});
  }
  for (const Group& group : groups_) {
    add_to(counts, group);
  }
  const std::vector<Count> raw = counts;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const auto witness = std::ranges::find(raw, events_[i].witness, &Count::name);
    const bool vouched = witness == raw.end() || witness->value.value_or(0) > 0;
    Count& count = counts[i];
    if (count.reason.empty() && (!count.value || (*count.value == 0 && !vouched))) {
      count.reason =
          "it opens but counts nothing, so it is not wired on this core: give its raw code "
          "in a profile in configs/boards";
    }
    if (!count.reason.empty()) {
      count.value.reset();
    }
  }
  return counts;
}

std::vector<Count> no_counts(const std::string& reason) {
  std::vector<Count> counts;
  for (const Event& event : events_for(std::nullopt)) {
    counts.push_back({event.name, std::nullopt, reason});
  }
  return counts;
}

}  // namespace rvvtune
