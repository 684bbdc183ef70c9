// What can make the same machine slower today: its clock rate, its heat and other programs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "machine/identity.h"
#include "machine/stopwatch.h"

namespace rvvtune {

struct Conditions {
  std::vector<std::string> governors;  // of the allowed CPUs, each once
  std::optional<double> celsius;       // the hottest zone
  std::optional<double> mhz;           // of the first CPU, which works in every call
  bool cooling = false;                // the kernel is holding a CPU's clock down
  double throttle_events = 0;
  double wall_seconds = 0;  // these three only mean something as differences
  double busy_seconds = 0;  // of the allowed CPUs, time stolen by a hypervisor included
  double own_seconds = 0;
};

// `root` holds sys/ and proc/.
Conditions read_conditions(const std::filesystem::path& root, const std::vector<int>& cpus);

// The conditions throughout a run. A chip that was throttled in the middle may be cool at the end.
class ConditionLog {
 public:
  ConditionLog(std::filesystem::path root, std::vector<int> cpus);

  // Between two samples. It takes a reading only a few times a second. A thread of its own would
  // disturb the samples.
  void poll();
  void add(const Conditions& reading);

  // These take a last reading.
  RunConditions summary();
  std::vector<std::string> warnings(const std::optional<Board>& board);  // why times may mislead

 private:
  void note_heat(const Conditions& reading);

  std::filesystem::path root_;
  std::vector<int> cpus_;
  Conditions first_;
  Stopwatch since_reading_;
  bool throttled_ = false;
  std::optional<double> hottest_;
  std::vector<double> mhz_;  // only under load, since an idle core's clock tells nothing
};

// Empty unless other programs kept the cores busy between the two readings.
std::string load_warning(const Conditions& before, const Conditions& after);

}  // namespace rvvtune
