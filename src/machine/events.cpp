#include "machine/events.h"

#include <fmt/format.h>
#include <linux/perf_event.h>

#include <cerrno>
#include <system_error>

namespace rvvtune {
namespace {

EventCode l1d_reads(std::uint64_t result) {
  return {PERF_TYPE_HW_CACHE,
          PERF_COUNT_HW_CACHE_L1D | PERF_COUNT_HW_CACHE_OP_READ << 8 | result << 16};
}

}  // namespace

// Linux has no generic event for L2 as such, nor for vector instructions.
std::vector<Event> events_for(const std::optional<Board>& board) {
  std::vector<Event> events{
      {"cycles", EventCode{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}, 0, false, "cycles"},
      {"instructions", EventCode{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}, 0, false,
       "instructions"},
      {"vector_instructions", std::nullopt, 0, false, "vector_instructions"},
      {"l1d_accesses", l1d_reads(PERF_COUNT_HW_CACHE_RESULT_ACCESS), 1, false, "l1d_accesses"},
      {"l1d_misses", l1d_reads(PERF_COUNT_HW_CACHE_RESULT_MISS), 1, false, "l1d_accesses"},
      {"l2_accesses", std::nullopt, 2, false, "l2_accesses"},
      {"l2_misses", std::nullopt, 2, false, "l2_accesses",
       "it counts demand loads and not prefetches, and may count those of every core on the same "
       "L2"},
      {"task_clock_ns", EventCode{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}, 3, false,
       "task_clock_ns"},
      {"context_switches", EventCode{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES}, 3, true,
       ""},
      {"page_faults", EventCode{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}, 3, false, ""},
  };
  for (Event& event : events) {
    if (board && board->events.contains(event.name)) {
      event.code = {PERF_TYPE_RAW, std::stoull(board->events.at(event.name), nullptr, 16)};
    }
  }
  return events;
}

std::string explain_open_error(const Event& event, int error) {
  const std::string cause = std::generic_category().message(error);
  switch (error) {
    case EACCES:
    case EPERM:
      return fmt::format(
          "{}: run sudo sysctl kernel.perf_event_paranoid={}, and in a container also "
          "grant CAP_PERFMON",
          cause, event.in_kernel ? 1 : 2);
    case ENOSYS:
      return cause +
             ": QEMU and kernels without CONFIG_PERF_EVENTS have no counters; run on a board";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
    case EINVAL:
      return cause +
             ": this processor, kernel or hypervisor does not offer the event; run on a "
             "machine whose PMU Linux can see";
    case EMFILE:
      return cause + ": raise ulimit -n";
    default:
      return cause + ": stop other users of the counters, and see perf_event_open(2)";
  }
}

}  // namespace rvvtune
