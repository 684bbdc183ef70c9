// The events that a report counts, and how to ask this machine for each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "machine/board.h"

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

// The reason, and the remedy.
std::string explain_open_error(const Event& event, int error);

}  // namespace rvvtune
