#include "machine/conditions.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <sstream>

#include "machine/subprocess.h"
#include "machine/sysfs.h"

namespace rvvtune {
namespace {

double busy_seconds(const std::filesystem::path& root, const std::vector<int>& cpus) {
  constexpr std::array kBusy{true, true, true, false, false, true, true, true};  // not idle, iowait
  double ticks = 0;
  std::ifstream file(root / "proc/stat");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string name;
    fields >> name;
    if (std::ranges::any_of(cpus, [&](int cpu) { return name == fmt::format("cpu{}", cpu); })) {
      for (const bool busy : kBusy) {
        double value = 0;
        fields >> value;
        ticks += busy ? value : 0;
      }
    }
  }
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

// A peer may run in a child.
double own_seconds() {
  double seconds = 0;
  for (const pid_t process : family_of(getpid())) {
    clockid_t clock = 0;
    if (timespec used{};
        clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0) {
      seconds += static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
    }
  }
  return seconds;
}

}  // namespace

Conditions read_conditions(const std::filesystem::path& root, const std::vector<int>& cpus) {
  Conditions conditions;
  for (const int cpu : cpus) {
    const std::string governor = first_line(cpu_folder(root, cpu) / "cpufreq/scaling_governor");
    if (!governor.empty()) {
      add_once(conditions.governors, governor);
    }
    conditions.throttle_events +=
        first_number(cpu_folder(root, cpu) / "thermal_throttle/core_throttle_count").value_or(0);
  }
  if (const auto khz = first_number(cpu_folder(root, cpus.front()) / "cpufreq/scaling_cur_freq")) {
    conditions.mhz = *khz / 1000;
  }
  for (const auto& zone : entries_of(root / "sys/class/thermal", "thermal_zone")) {
    if (const auto millidegrees = first_number(zone / "temp")) {
      conditions.celsius = std::max(conditions.celsius, std::optional(*millidegrees / 1000));
    }
  }
  for (const auto& device : entries_of(root / "sys/class/thermal", "cooling_device")) {
    conditions.cooling |= first_line(device / "type").find("cpufreq") != std::string::npos &&
                          first_number(device / "cur_state").value_or(0) > 0;
  }
  conditions.wall_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  conditions.busy_seconds = busy_seconds(root, cpus);
  conditions.own_seconds = own_seconds();
  return conditions;
}

std::string load_warning(const Conditions& before, const Conditions& after) {
  // /proc/stat counts in ticks, so a short run cannot tell.
  constexpr double kLeastSeconds = 0.3;
  constexpr double kMostOtherCores = 0.2;
  const double seconds = after.wall_seconds - before.wall_seconds;
  const double others =
      (after.busy_seconds - before.busy_seconds - (after.own_seconds - before.own_seconds)) /
      seconds;
  return seconds >= kLeastSeconds && others > kMostOtherCores
             ? fmt::format("other load kept {:.1f} of these cores busy", others)
             : "";
}

ConditionLog::ConditionLog(std::filesystem::path root, std::vector<int> cpus)
    : root_(std::move(root)), cpus_(std::move(cpus)), first_(read_conditions(root_, cpus_)) {
  note_heat(first_);
}

void ConditionLog::note_heat(const Conditions& reading) {
  throttled_ = throttled_ || reading.cooling || reading.throttle_events > first_.throttle_events;
  hottest_ = std::max(hottest_, reading.celsius);
}

void ConditionLog::add(const Conditions& reading) {
  note_heat(reading);
  if (reading.mhz) {
    mhz_.push_back(*reading.mhz);
  }
}

void ConditionLog::poll() {
  constexpr double kSecondsApart = 0.25;
  if (since_reading_.seconds() >= kSecondsApart) {
    add(read_conditions(root_, cpus_));
    since_reading_ = {};
  }
}

RunConditions ConditionLog::summary() {
  const Conditions last = read_conditions(root_, cpus_);
  note_heat(last);
  const std::vector<double> rates = mhz_.empty() && last.mhz ? std::vector{*last.mhz} : mhz_;
  return {joined(last.governors, ", "), last.celsius, hottest_,
          rates.empty()
              ? std::nullopt
              : std::optional(std::vector{std::ranges::min(rates), std::ranges::max(rates)})};
}

std::vector<std::string> ConditionLog::warnings(const std::optional<Board>& board) {
  constexpr double kSteadyClockShare = 0.95;
  const Conditions last = read_conditions(root_, cpus_);
  note_heat(last);
  std::vector<std::string> warnings;
  for (const std::string& governor : last.governors) {
    if (governor != "performance") {
      warnings.push_back(
          fmt::format("the governor is {}, so the clock may vary; set it with "
                      "cpupower frequency-set -g performance",
                      governor));
    }
  }
  if (throttled_) {
    warnings.emplace_back("the processor was throttled for heat; cool it and run again");
  } else if (board && hottest_ && board->throttles_at_celsius &&
             *hottest_ >= *board->throttles_at_celsius) {
    warnings.push_back(
        fmt::format("the chip reached {:.0f} C and is throttled from {:.0f} C; cool it "
                    "and run again",
                    *hottest_, *board->throttles_at_celsius));
  }
  if (!mhz_.empty() && std::ranges::min(mhz_) < kSteadyClockShare * std::ranges::max(mhz_)) {
    warnings.push_back(fmt::format("the clock rate varied from {:.0f} to {:.0f} MHz during the run",
                                   std::ranges::min(mhz_), std::ranges::max(mhz_)));
  }
  if (std::string load = load_warning(first_, last); !load.empty()) {
    warnings.push_back(std::move(load));
  }
  return warnings;
}

}  // namespace rvvtune
