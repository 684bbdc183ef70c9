#include "machine/counters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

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
  for (const Members& members : groups_that_count(threads.front())) {
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      int error = 0;
      Group group = open_group(members, threads[thread], error);
      group.thread = thread;
      if (error == 0) {
        groups_.push_back(std::move(group));
        continue;
      }
      for (const std::size_t event : members) {
        failures_[event] = explain_missing_count(events_[event], error, calls_.settings(), true);
      }
    }
  }
}

Counters::~Counters() {
  for (const Group& group : groups_) {
    close_group(group);
  }
}

// Only a RISC-V core with the Sscofpmf extension can leave the kernel out of a count.
int Counters::open_event(std::size_t event, pid_t thread, int leader) {
  Event& wanted = events_[event];
  const auto open = [&] {
    return calls_.open(
        attributes_of(wanted.code.value_or(EventCode{}), wanted.in_kernel, leader < 0), thread,
        leader);
  };
  int fd = open();
  if ((fd == -EINVAL || fd == -EOPNOTSUPP) && leader < 0 && !wanted.in_kernel) {
    wanted.in_kernel = true;
    fd = open();
    wanted.note += wanted.note.empty() ? "" : "; ";
    wanted.note += "it includes the kernel's work, which this core cannot leave out";
  }
  return fd;
}

// With an error, nothing is left open.
Counters::Group Counters::open_group(const Members& members, pid_t thread, int& error) {
  Group group{0, {}, members};
  for (const std::size_t event : members) {
    const int fd = open_event(event, thread, group.fds.empty() ? -1 : group.fds[0]);
    if (fd < 0) {
      error = -fd;
      close_group(group);
      return {};
    }
    group.fds.push_back(fd);
  }
  return group;
}

void Counters::close_group(const Group& group) {
  for (const int fd : group.fds) {
    calls_.close(fd);
  }
}

// Scaled up for the time that it was not running; empty if it never started. Nothing if it was
// never given counters.
std::optional<std::vector<double>> Counters::read_group(const Group& group) const {
  constexpr std::size_t kHeader = 3;  // the number of values, the time enabled, the time running
  std::vector<std::uint64_t> words(kHeader + group.events.size());
  const std::size_t bytes = words.size() * sizeof words[0];
  const bool whole = calls_.read(group.fds[0], words.data(), bytes) == static_cast<long>(bytes);
  if (!whole || (words[2] == 0 && words[1] > 0)) {
    return std::nullopt;
  }
  return mapped(std::span(words).subspan(words[2] == 0 ? words.size() : kHeader),
                [&](std::uint64_t value) {
                  return static_cast<double>(value) * static_cast<double>(words[1]) /
                         static_cast<double>(words[2]);
                });
}

// Nothing else is counting, so a group that can ever be scheduled is scheduled at once.
int Counters::try_out(const Members& members, pid_t caller) {
  int error = 0;
  const Group group = open_group(members, caller, error);
  if (error == 0) {
    calls_.enable(group.fds[0], true);
    calls_.enable(group.fds[0], false);
    error = read_group(group) ? 0 : kNeverScheduled;
    close_group(group);
  }
  return error;
}

// The kernel schedules all of a group or none, so one event that opens but never gets a counter
// would silence the others. An event joins its group only if both count afterwards.
std::vector<Counters::Members> Counters::groups_that_count(pid_t caller) {
  const PerfSettings settings = calls_.settings();
  std::vector<Members> groups;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    if (!events_[i].code) {
      failures_[i] = fmt::format("no code for this event is known on this core: {}", kGiveRawCode);
    } else if (const int error = try_out({i}, caller); error != 0) {
      failures_[i] = explain_missing_count(events_[i], error, settings, !groups.empty());
    } else {
      const bool belongs = !groups.empty() && events_[groups.back()[0]].group == events_[i].group;
      Members joined = belongs ? groups.back() : Members();
      joined.push_back(i);
      if (belongs && try_out(joined, caller) == 0) {
        groups.back() = joined;
      } else {
        groups.push_back({i});
      }
    }
  }
  return groups;
}

// The software events come last. They start last and stop first, since the task clock also runs
// during these system calls.
void Counters::start(std::size_t thread) {
  for (const Group& group : groups_) {
    if (group.thread == thread) {
      calls_.enable(group.fds[0], true);
    }
  }
}

void Counters::stop(std::size_t thread) {
  for (std::size_t i = groups_.size(); i-- > 0;) {
    if (groups_[i].thread == thread) {
      calls_.enable(groups_[i].fds[0], false);
    }
  }
}

std::vector<Count> Counters::read() const {
  std::vector<Count> counts;
  counts.reserve(events_.size());
  for (std::size_t i = 0; i < events_.size(); ++i) {
    counts.push_back({events_[i].name, std::nullopt, failures_[i], events_[i].note});
  }
  for (const Group& group : groups_) {
    const auto values = read_group(group);
    for (std::size_t i = 0; i < group.events.size(); ++i) {
      Count& count = counts[group.events[i]];
      if (!values) {
        count.reason = explain_missing_count(events_[group.events[i]], kNeverScheduled,
                                             calls_.settings(), true);
      } else if (!values->empty()) {
        count.value = count.value.value_or(0) + (*values)[i];
      }
    }
  }
  const std::vector<Count> raw = counts;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const auto witness = std::ranges::find(raw, events_[i].witness, &Count::name);
    const bool vouched = witness == raw.end() || witness->value.value_or(0) > 0;
    Count& count = counts[i];
    if (count.reason.empty() && (!count.value || (*count.value == 0 && !vouched))) {
      count.reason = fmt::format("it opens but counts nothing, so it is not wired on this core: {}",
                                 kGiveRawCode);
    }
    if (!count.reason.empty()) {
      count.value.reset();
    }
  }
  return counts;
}

std::vector<Count> no_counts(const std::string& reason) {
  return mapped(events_for(std::nullopt),
                [&](const Event& event) { return Count{event.name, std::nullopt, reason}; });
}

}  // namespace rvvtune
