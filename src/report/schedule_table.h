// Which of a report's schedules serves which M. The tuning header and the tuning file hold this
// table, and `model` and `bench` look a problem up in it as the library does.
#pragma once

#include "report/report.h"

namespace rvvtune {

inline constexpr std::int64_t kNoLastM = INT64_MAX;

// It points into the report.
struct ScheduleRow {
  const Result* result;  // gives the weight, the layout and the type of the activations
  bool tuned;            // and the schedule; otherwise that is the library's own
  std::int64_t m_first;
  std::int64_t m_last;
};

struct ScheduleTable {
  // Every M of every weight is covered once. After those rows come the ones for batch sizes that
  // were tuned again with another type of activations.
  std::vector<ScheduleRow> rows;
  Placement placement = Placement::compact;
  std::vector<std::string> notes;  // a sentence for each result that no row has

  // Null if the problem's weight was not tuned.
  [[nodiscard]] const ScheduleRow* find(const Problem& problem) const;
};

enum class Admit : std::uint8_t { verified, all };

// With Admit::verified, it throws InputError if two results of one weight have different layouts.
ScheduleTable schedule_table(const Report& report, Admit admit = Admit::verified);

// The same, of verified results. It also throws InputError if there are none.
ScheduleTable usable_schedule_table(const Report& report);

// The config that a row gives `problem` on `target`. Nothing if it cannot run there.
std::optional<Config> config_from(const ScheduleRow& row, const Target& target,
                                  const Problem& problem);

}  // namespace rvvtune
