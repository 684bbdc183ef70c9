#include "machine/conditions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <sstream>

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

}  // namespace

Conditions read_conditions(const std::filesystem::path& root, const std::vector<int>& cpus) {
  Conditions conditions;
  for (const int cpu : cpus) {
    const std::string governor = first_line(cpu_folder(root, cpu) / "cpufreq/scaling_governor");
    if (!governor.empty() && std::ranges::count(conditions.governors, governor) == 0) {
      conditions.governors.push_back(governor);
    }
    conditions.throttle_events +=
        first_number(cpu_folder(root, cpu) / "thermal_throttle/core_throttle_count").value_or(0);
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
  conditions.own_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  return conditions;
}

Json conditions_json(const Conditions& conditions) {
  return {{"governor", conditions.governors.empty()
                           ? Json()
                           : Json(fmt::to_string(fmt::join(conditions.governors, ", ")))},
          {"temperature_celsius", conditions.celsius ? Json(*conditions.celsius) : Json()}};
}

std::vector<std::string> condition_warnings(const Conditions& before, const Conditions& after,
                                            const std::optional<Board>& board) {
  // /proc/stat counts in ticks, so a short run cannot tell.
  constexpr double kLeastSeconds = 0.3;
  constexpr double kMostOtherCores = 0.2;
  std::vector<std::string> warnings;
  for (const std::string& governor : after.governors) {
    if (governor != "performance") {
      warnings.push_back(
          fmt::format("the governor is {}, so the clock may vary; set it with "
                      "cpupower frequency-set -g performance",
                      governor));
    }
  }
  const double hottest = std::max(before.celsius, after.celsius).value_or(0);
  if (before.cooling || after.cooling || after.throttle_events > before.throttle_events) {
    warnings.emplace_back("the processor was throttled for heat; cool it and run again");
  } else if (board && hottest >= board->throttles_at_celsius) {
    warnings.push_back(
        fmt::format("the chip reached {:.0f} C and is throttled from {:.0f} C; cool it "
                    "and run again",
                    hottest, board->throttles_at_celsius));
  }
  const double seconds = after.wall_seconds - before.wall_seconds;
  const double others =
      (after.busy_seconds - before.busy_seconds - (after.own_seconds - before.own_seconds)) /
      seconds;
  if (seconds >= kLeastSeconds && others > kMostOtherCores) {
    warnings.push_back(fmt::format("other load kept {:.1f} of these cores busy", others));
  }
  return warnings;
}

}  // namespace rvvtune
