// How fast the machine itself was while a config was timed. `compare` tells by it whether a kernel
// changed between two launches, or the machine did.
#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "machine/stopwatch.h"

namespace rvvtune {

struct Yardstick {
  int threads = 1;
  double core_rate = 0;  // see machine/probes.h
  double read_gbs = 0;   // on the weights' own memory; 0 if they are too few to tell
  double fork_ns = 0;
  double waited = 0;  // the largest share of the time for which a thread stood ready without a CPU
};

// How long Linux keeps some threads of this process waiting for a CPU, from now on.
class WaitLog {
 public:
  explicit WaitLog(std::vector<pid_t> threads);

  // Yardstick::waited, of the first `threads`. It is 0 if Linux keeps no such record.
  [[nodiscard]] double share(std::size_t threads) const;

 private:
  std::vector<pid_t> threads_;
  std::vector<double> before_ns_;
  Stopwatch watch_;
};

// Readings between the calls of one config, as many as fit in a fraction of the calls' time.
class YardstickLog {
 public:
  void after_call(double call_ns, const std::function<Yardstick()>& read);

  // After at least one call.
  [[nodiscard]] Yardstick typical() const;

 private:
  std::vector<Yardstick> readings_;
  double calls_ns_ = 0;
  double quickest_ns_ = 0;
};

}  // namespace rvvtune
