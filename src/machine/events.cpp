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

std::string explain_missing_count(const Event& event, int error, const PerfSettings& settings,
                                  bool others_count) {
  const std::string cause = std::generic_category().message(error);
  const bool of_hardware = event.code && event.code->type != PERF_TYPE_SOFTWARE;
  const int level = event.in_kernel || (of_hardware && !settings.can_exclude_kernel) ? 1 : 2;
  switch (error) {
    case kNeverScheduled:
      return fmt::format(
          "the kernel never gave it a counter: stop other profilers, or {}",
          settings.nmi_watchdog
              ? "run sudo sysctl kernel.nmi_watchdog=0"
              : "update the firmware and its device tree, which map events to counters");
    case EACCES:
    case EPERM:
      return !settings.privileged && settings.paranoid > level
                 ? fmt::format("{}: run sudo sysctl kernel.perf_event_paranoid={}", cause, level)
                 : cause +
                       ": a container or a security policy forbids perf_event_open; grant "
                       "CAP_PERFMON, or run outside it";
    case ENOSYS:
      return cause +
             ": QEMU and kernels without CONFIG_PERF_EVENTS have no counters; run on a board";
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
    case EINVAL:
      return others_count
                 ? fmt::format("{}: this core does not offer the event under that code; {}", cause,
                               kGiveRawCode)
                 : cause +
                       ": this processor, kernel or hypervisor does not offer the event; run on a "
                       "machine whose PMU Linux can see";
    case EMFILE:
      return cause + ": raise ulimit -n";
    default:
      return cause + ": stop other users of the counters, and see perf_event_open(2)";
  }
}

}  // namespace rvvtune
