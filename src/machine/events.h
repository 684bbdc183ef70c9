// The events that a report counts, and how to ask this machine for each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "machine/board.h"
#include "machine/perf_calls.h"

namespace rvvtune {

struct EventCode {
  std::uint32_t type;
  std::uint64_t config;
};

struct Event {
  std::string name;
  std::optional<EventCode> code;  // none where this core's code is unknown
  int group = 0;           // the events of a ratio share one, so they count at the same times
  bool in_kernel = false;  // it is counted there too
  std::string witness;     // if this event counts nothing, the counter is not wired
  std::string note = {};   // what it counts, where the name would mislead
};

// A board's raw codes replace the generic events, which on the X60 open but read 0.
std::vector<Event> events_for(const std::optional<Board>& board);

// For an event that opens and never gets a counter. It is no value of errno.
inline constexpr int kNeverScheduled = -1;

inline constexpr std::string_view kGiveRawCode =
    "give its raw code in the core's profile in configs/boards, and build again";

// The reason for an errno or for that, and the remedy. `others_count` if another hardware event
// does.
std::string explain_missing_count(const Event& event, int error, const PerfSettings& settings,
                                  bool others_count);

}  // namespace rvvtune
